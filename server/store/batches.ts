/** Rows a statement: far below either database's limit on parameters. */
export const ROWS_AT_ONCE = 500;

export function inChunks<T>(items: T[], size = ROWS_AT_ONCE): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
