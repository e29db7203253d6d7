/** A last guard for a URL that turns up where none was expected. JSON stays valid, since no quote is passed. */
export function maskPasswords(text: string): string {
  // The whole word is matched, since a pattern that ends in `@` takes quadratic time on a long list of URLs.
  return text.replace(/(:\/\/[^\s"\\:/@]*:)(?:[^\s"\\]|\\.)*/g, (word, user) =>
    word.includes('@') ? `${user}***${word.slice(word.lastIndexOf('@'))}` : word,
  );
}

const secretName = '(?:passw(?:or)?d|pwd|secret|token|(?:api|access|private|secret|account)[_-]?key)';

/** The first group of each is kept. A bare word after a colon and a space is prose, as in "invalid token: expired". */
const secrets = [
  /(\bBearer +)(?=[a-z]*[\d._~+/=-]|[a-z]{20})[\w.~+/=-]{8,}/gi,
  /(\bAuthorization\W{1,6}(?:Basic|Token) +)[\w.~+/=-]+/gi,
  new RegExp(String.raw`(${secretName}(?:\\?["'])? ?[:=] ?\\?")(?:[^"\\]|\\[^"]|\\"(?![,}\s]|$))+`, 'gi'),
  new RegExp(`(${secretName}["']? ?[:=] ?')[^']+`, 'gi'),
  new RegExp(String.raw`(${secretName}[:=])[^\s"'\\&;]+`, 'gi'),
  /((?:[a-z]_(?:SECRET|TOKEN|KEY)|password): )\S+$/gi,
  /()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(-----BEGIN [A-Z ]*PRIVATE KEY-----).+/g,
  // The body of a PEM block.
  /^()(?=.*[A-Z])[A-Za-z\d+/]{64}$/g,
];

/** Hides what is plainly a credential in one line. No pattern can find them all. */
export function maskSecrets(line: string): string {
  return secrets.reduce((text, pattern) => text.replace(pattern, '$1***'), maskPasswords(line));
}
