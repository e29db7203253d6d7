/** A last guard for a URL that turns up where none was expected. JSON stays valid, since no quote is passed. */
export function maskPasswords(text: string): string {
  // The whole word is matched, since a pattern that ends in `@` takes quadratic time on a long list of URLs.
  return text.replace(/(:\/\/[^\s"\\:/@]*:)(?:[^\s"\\]|\\.)*/g, (word, user) =>
    word.includes('@') ? `${user}***${word.slice(word.lastIndexOf('@'))}` : word,
  );
}

const secretName = `(?:${[
  'pass(?:w(?:or)?d|phrase)|_pass|pwd',
  // Not those of an ARN or a parser's complaint.
  '(?<!:[0-9]{12}:)secret|(?<!unexpected )token',
  '(?:api|access|private|secret|account|encryption|signing)[_-]?key(?:_base)?',
].join('|')})`;
/** What a message says of a secret, in the place of its value. */
const remark = String.raw`(?:required|missing|unset|empty|undefined|null|nil|none|EOF|yes|no)\)?$`;

/**
 * The first group of each is kept. A bare word after a space is prose, as in "invalid token: expired", unless it has a
 * digit or ends a line that names a setting.
 */
const secrets = [
  /(\bBearer +)(?=[a-z]*[\d._~+/=-]|[a-z]{20})[\w.~+/=-]{8,}/gi,
  /(\bAuthorization\W{1,6}(?:Basic|Token) +)[\w.~+/=-]+/gi,
  new RegExp(String.raw`(${secretName}(?:\\?["'])? ?[:=] ?\\?")(?:[^"\\]|\\[^"]|\\"(?![,}\s]|$))+`, 'gi'),
  new RegExp(`(${secretName}["']? ?[:=] ?')[^']+`, 'gi'),
  new RegExp(String.raw`(${secretName}[:=]|[?&](?:sig|[\w-]{0,9}signature)=)[^\s"'\\&;]+`, 'gi'),
  new RegExp(
    String.raw`(${secretName}(?::| =) |--[a-z-]{0,20}${secretName} )(?=[^\s\d]{0,99}\d)[^\s"'\\,]{6,}(?<!:)(?![^\s"'\\,])`,
    'gi',
  ),
  new RegExp(String.raw`((?:[a-z]_(?:SECRET|TOKEN|KEY)|password): )(?!${remark})\S+$`, 'gi'),
  // The address of Go's MySQL driver, which is no URL.
  /(\b\w{1,32}:)\S{1,99}(?=@tcp\()/g,
  // Keys whose issuers mark them.
  /\b([sr]k[_-](?:live|proj|ant)[_-]|gh[opsu]_|github_pat_|glpat-|xox[abp]-)[\w-]{16,}/g,
  // A chat's webhook, whose path is its key.
  /(hooks\.slack\.com\/\w+\/|\/api\/webhooks\/\d+\/)[\w/-]{16,}/g,
  /()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(-----BEGIN [A-Z ]*PRIVATE KEY-----).+/g,
  // The body of a PEM block.
  /^()(?=.*[A-Z])[A-Za-z\d+/]{64}$/g,
];

/** Hides what is plainly a credential in one line. No pattern can find them all. */
export function maskSecrets(line: string): string {
  return secrets.reduce((text, pattern) => text.replace(pattern, '$1***'), maskPasswords(line));
}
