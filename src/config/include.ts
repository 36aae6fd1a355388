import { readdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import type { ConfigIssue } from '../providers/settings.ts';
import { type ConfigDocument, readConfigDocument } from './document.ts';
import { explain } from './explain.ts';
import { type ConfigFile, MAX_ROLES, type RoleEntry, RolesFile } from './schema.ts';

export interface AllRoles {
  readonly entries: Readonly<Record<string, RoleEntry>>;
  /** The main document, except that it blames a role's faults on the file that holds the role. */
  readonly document: ConfigDocument;
}

/** Names that begin with a dot are editors' drafts, or the inner folders of a Kubernetes volume. */
function filesIn(main: ConfigDocument, folder: string): string[] {
  const path = isAbsolute(folder) ? folder : join(dirname(main.file), folder);
  try {
    return readdirSync(path)
      .filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name))
      .toSorted()
      .map((name) => join(path, name));
  } catch (error) {
    main.refuse([
      {
        path: ['include'],
        message: `must name a folder, but ${path} cannot be listed (${(error as NodeJS.ErrnoException).code})`,
      },
    ]);
    return [];
  }
}

/** The roles of the main file and of every included one. */
export function gatherRoles(main: ConfigDocument, file: ConfigFile): AllRoles {
  const entries = new Map(Object.entries(file.roles ?? {}));
  const homes = new Map<unknown, ConfigDocument>();
  for (const path of [file.include ?? []].flat().flatMap((folder) => filesIn(main, folder))) {
    const document = readConfigDocument(path);
    // A file whose roles are all commented out holds nothing.
    const value = document.value ?? { roles: {} };
    document.refuse(explain(RolesFile, value));
    for (const [name, entry] of Object.entries((value as RolesFile).roles)) {
      if (entries.has(name))
        document.refuse([
          { path: ['roles', name], message: `is also defined in ${(homes.get(name) ?? main).file}` },
        ]);
      entries.set(name, entry);
      homes.set(name, document);
    }
    if (entries.size > MAX_ROLES)
      main.refuse([{ path: ['include'], message: `brings the roles to more than ${MAX_ROLES}` }]);
  }

  const homeOf = ({ path }: ConfigIssue): ConfigDocument =>
    (path[0] === 'roles' && homes.get(path[1])) || main;
  const refuse = (faults: readonly ConfigIssue[]): void => {
    for (const home of new Set(faults.map(homeOf)))
      home.refuse(faults.filter((fault) => homeOf(fault) === home));
  };
  return { entries: Object.fromEntries(entries), document: { ...main, refuse } };
}
