/**
 * `*` stands for any text without a slash, and `**` for any text. It tracks every place that the pattern
 * can have reached, since a regular expression could be made to backtrack by whoever names a branch.
 */
export function matchesGlob(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  let reached = Array.from({ length: text.length + 1 }, (_, at) => at === 0);
  for (const part of pattern.match(/\*{2,}|[^]/g) ?? []) {
    const before = reached;
    reached = [part.startsWith('*') && before[0] === true];
    for (let at = 1; at <= text.length; at++) {
      const character = text[at - 1];
      const goesOn = reached[at - 1] === true && (part !== '*' || character !== '/');
      reached.push(
        part.startsWith('*') ? before[at] === true || goesOn : before[at - 1] === true && character === part,
      );
    }
  }
  return reached[text.length] === true;
}
