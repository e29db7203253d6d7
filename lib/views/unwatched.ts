/** Why no verdict was made for a while. A process that was suspended counts as not running. */
export function whyUnwatched(stalled: boolean | undefined): string {
  return stalled ? 'Rollcall was too busy to watch' : 'Rollcall was not running';
}
