// Seeded random expressions and queries over the table `sample`.
import fc from "fast-check";
import { FORMS, LEAVES, QUERIES, RESULTS } from "./productions.ts";

/** More random numbers than any one case needs. */
const DRAWS = 200;

/** Each form is at the top in turn, so `count` cases cover them evenly. */
function generate(seed, count, forms, build) {
  const draws = fc.sample(fc.noBias(fc.array(fc.nat(), { minLength: DRAWS, maxLength: DRAWS })), {
    seed,
    numRuns: count,
  });
  return draws.map((numbers, index) => {
    let used = 0;
    const pick = (options) => options[numbers[used++ % DRAWS] % options.length];
    const operands = [];
    const chosen = (form) =>
      form.includes("«")
        ? chosen(form.replace(/«([^«»]*)»/g, (_, options) => pick(options.split(/(?<!\s\|?)\|/))))
        : form;
    const filled = (form, depth, wrap = (text) => text) =>
      chosen(form).replace(/\{([a-z_]+)\}/g, (_, type) => {
        const nests = FORMS[type] && depth > 0 && pick([true, true, false]);
        const text = filled(pick(nests ? FORMS[type] : LEAVES[type]), nests ? depth - 1 : 0);
        if (nests) operands.push(text);
        return FORMS[type] ? wrap(text) : text;
      });
    return build(forms[(seed + index) % forms.length], filled, pick, operands);
  });
}

export const EXPRESSION_FORMS = RESULTS.flatMap((type) => FORMS[type]);

export function expressions(seed, count) {
  return generate(seed, count, EXPRESSION_FORMS, (form, filled, pick, operands) => {
    const depth = pick([0, 1, 1, 2]);
    return { text: filled(form, depth), nests: depth > 0, operands };
  });
}

export function queries(seed, count) {
  return generate(seed, count, QUERIES, (form, filled) => filled(form, 1, (text) => `try(${text})`));
}
