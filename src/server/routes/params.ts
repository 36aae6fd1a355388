// The path parameters that several routes share.
import { Type } from 'typebox';

export const RunParams = Type.Object({
  id: Type.String({ description: "The run's id. With a run's token, `self` names the token's own run." }),
});

export const LeaseParams = Type.Object({ id: Type.String({ description: "The lease's id." }) });
