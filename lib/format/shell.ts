/** A terminal would act on these as they are pasted. */
const controls = /[^\P{Cc}\t\n]+/gu;

/** Leaves the single quotes for as long as it takes to print the bytes. */
function spelt(letters: string): string {
  const octal = [...new TextEncoder().encode(letters)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`);
  return `'"$(printf '${octal.join('')}')"'`;
}

/** One word for a POSIX shell. */
export function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  return `'${word.replaceAll("'", `'\\''`).replace(controls, spelt)}'`;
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
