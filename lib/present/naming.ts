/** The sentence of a rollout's next step, with the build in place of "it". */
export function naming(build: string, sentence: string): string {
  const names: Record<string, string> = {
    It: `Build ${build}`,
    its: `build ${build}’s`,
    'The rollout': `The rollout of ${build}`,
  };
  return sentence.replace(/^It\b|\bits\b|^The rollout/, (words) => names[words] ?? words);
}
