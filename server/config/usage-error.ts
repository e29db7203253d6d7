import { StartupError } from '../startup-error';

/** A wrong flag, variable or setting. It exits with 2. */
export class UsageError extends StartupError {}
