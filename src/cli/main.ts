import { addCheckCommand } from './commands/check.ts';
import { addPolicyCommands } from './commands/policy.ts';
import { addServeCommands } from './commands/serve.ts';
import { addVaultSetupCommand } from './commands/vault-setup.ts';
import { createClientProgram, runProgram } from './program.ts';

const program = createClientProgram();
addServeCommands(program);
addCheckCommand(program);
addVaultSetupCommand(program);
addPolicyCommands(program);
runProgram(program, process.argv.slice(2));
