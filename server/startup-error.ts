/** Stops the start. Its message is one line that names the cause and the mend. */
export class StartupError extends Error {}
