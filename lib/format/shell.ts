/** One word for a POSIX shell. */
export function quote(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function command(...words: string[]): string {
  return words.map(quote).join(' ');
}

export function kubectlIn(context: string | null, namespace: string | null, ...words: string[]): string {
  return command(
    'kubectl',
    ...(context ? ['--context', context] : []),
    ...(namespace ? ['-n', namespace] : []),
    ...words,
  );
}
