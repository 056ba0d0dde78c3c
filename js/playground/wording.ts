// Reports in words.

import type { Change, Observation, Problem, RuleStory } from "rulemend";

const { rawJSON = String } = JSON as { rawJSON?: (text: string) => unknown };

function json(value: unknown): string {
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? rawJSON(String(item)) : item));
}

function at(pointer: string, text: string): string {
  return pointer ? `${pointer}: ${text}` : text;
}

export function ofChange({ rule, action, pointer, before, after, grade }: Change): string {
  const written = (value: unknown) =>
    action === "read" && typeof value === "string" ? `“${value.replaceAll("\n", "↵")}”` : json(value);
  const [was, is] = [before, after].map((value) => written(value).replace(/(?<=^.{70}).{2,}/su, "…"));
  const read =
    after === ""
      ? `skipped ${was}`
      : before === ""
        ? `inserted ${is}`
        : `read ${was} as ${before === after ? "text" : is}`;
  const words = {
    read,
    replace: `${was} → ${is}`,
    rename: `renamed from ${was}`,
    move: `moved here from ${was}`,
    add: `added ${is}`,
    remove: `removed ${was}`,
  };
  return at(pointer, `${words[action]} [${rule}${grade === "assumed" ? ", assumed" : ""}]`);
}

export function ofProblem({ code, pointer, message }: Problem): string {
  return at(pointer, `${message} [${code}]`);
}

export function ofStory({ why, has_run, queries, matches, changes, raised }: RuleStory): string {
  if (!has_run) return `${why}\nIt did not run: the reply was decided before the rule was reached.`;
  const observed = (label: string, { pointer, obstacles, earlier }: Observation) => [
    `  ${label} ${pointer || "the top"}`,
    ...[...obstacles, ...earlier.map((change) => `earlier, ${ofChange(change)}`)].map((line) => `    ${line}`),
  ];
  const effects = [...changes.map(ofChange), ...raised.map(ofProblem)];
  return [
    why,
    ...Object.entries(queries).flatMap(([query, { dead_ends }]) => [
      `${query} ${dead_ends.length > 0 ? "matches nothing" : "matches"}`,
      ...dead_ends.flatMap((end) => observed("the path ends at", end)),
    ]),
    ...(matches.length > 0 ? ["The rule"] : []),
    ...matches
      .slice(0, 20)
      .flatMap((match) => observed(match.obstacles.length > 0 ? "is held back at" : "applies at", match)),
    effects.length === 0
      ? "It did not fire."
      : raised.some(({ code }) => code === "rule-failed")
        ? "It failed."
        : "It fired.",
    ...effects.slice(0, 20).map((effect) => `  ${effect}`),
  ].join("\n");
}
