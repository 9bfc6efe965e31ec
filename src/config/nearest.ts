import { distance } from "fastest-levenshtein";

const normalise = (name: string) => name.toLowerCase().replace(/[-_ ]/g, "");
const LONGEST_LISTED = 12;

/** The name that was probably meant: a few edits away, a prefix or an anagram. Case and separators are ignored. */
export function nearest(wrong: string, names: readonly string[]): string | undefined {
  const typed = normalise(wrong.slice(0, 200));
  const mostEdits = Math.max(typed.length > 3 ? 2 : 1, Math.floor(typed.length / 4));
  const ranked = names
    .map((name) => ({ name, edits: distance(typed, normalise(name)) }))
    .sort((a, b) => a.edits - b.edits);
  const sharesStart = (name: string) =>
    Math.min(typed.length, name.length) > 2 && (name.startsWith(typed) || typed.startsWith(name));
  const isAnagram = (name: string) => [...name].sort().join("") === [...typed].sort().join("");
  return ranked.find(
    ({ name, edits }) => edits <= mostEdits || sharesStart(normalise(name)) || isAnagram(normalise(name)),
  )?.name;
}

/** The end of a message about a wrong name: the nearest right one, or else all of them, or else `otherwise`. */
export function suggestion(wrong: string, names: readonly string[], otherwise = "see --help"): string {
  const meant = nearest(wrong, names);
  if (meant !== undefined) return `did you mean "${meant}"?`;
  return names.length > 0 && names.length <= LONGEST_LISTED ? `use one of: ${names.join(", ")}.` : `${otherwise}.`;
}
