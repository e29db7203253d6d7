/** A last guard for a URL that turns up where none was expected. JSON stays valid, since no quote is passed. */
export function maskPasswords(text: string): string {
  return text.replace(/(:\/\/[^\s"\\:/@]*:)(?:[^\s"\\]|\\.)*@/g, '$1***@');
}
