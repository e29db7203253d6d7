/** Stops the start. Its message is one line that names the cause and the mend. */
export class StartupError extends Error {}

/** A wrong flag, variable or setting. It exits with 2. */
export class UsageError extends StartupError {}
