/** No table changes. Earlier releases must refuse the database, because they would drop each memory's shelf. */
export async function up(): Promise<void> {}
