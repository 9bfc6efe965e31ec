import { comparePaths } from "../model/path-order.ts";
import { boundsOf, type Domain, type KeySettings, wholeNumber } from "./domain.ts";
import { keyValue } from "./key-value.ts";

const LARGEST = 2n ** 63n - 1n;
const MOST_DIGITS = 19;

/** Values of one sign, as magnitudes: `least`, `least + step` and so on, up to `most`. */
interface Side {
  readonly sign: "" | "-";
  readonly least: bigint;
  readonly most: bigint;
}

const larger = (a: bigint, b: bigint) => (a > b ? a : b);

/** The least number whose text, padded to `width`, sorts after `bound`. It may be too large for that width. */
function leastAfter(bound: string, width: number): bigint {
  const digits = (/^\d*/.exec(bound) as RegExpExecArray)[0].slice(0, width);
  const passed = digits.length === width || bound.charAt(digits.length) > "9";
  return (BigInt(digits) + (passed ? 1n : 0n)) * 10n ** BigInt(width - digits.length);
}

function rangeOf(settings: KeySettings): [bigint, bigint] {
  const [min, max] = boundsOf(settings, "0,23").map((bound) => {
    const value = /^[+-]?\d+$/.test(bound.trim()) ? BigInt(bound) : undefined;
    if (value !== undefined && BigInt.asIntN(64, value) === value) return value;
    throw settings.invalid("range", `has the bound ${JSON.stringify(bound)}; give a 64-bit integer`);
  }) as [bigint, bigint];
  if (min > max) throw settings.invalid("range", `runs backwards (${min} to ${max}); give the lower bound first`);
  return [min, max];
}

/** All by arithmetic, so that billions of values cost what ten do. */
export function integerDomain(settings: KeySettings): Domain {
  const [min, top] = rangeOf(settings);
  const step = wholeNumber(settings, "interval", 1n, LARGEST) ?? 1n;
  const digits = Number(wholeNumber(settings, "digits", 0n, 255n) ?? 0n);
  const max = top - ((top - min) % step);
  const roundUp = (value: bigint, origin: bigint) =>
    value <= origin ? origin : value + ((step - ((value - origin) % step)) % step);
  const sides: Side[] = [
    { sign: "-", least: roundUp(1n, -max), most: -min },
    { sign: "", least: roundUp(0n, min), most: max },
  ];

  // A minus sign takes up one of the digits.
  const print = (value: bigint) =>
    value < 0n ? `-${String(-value).padStart(digits - 1, "0")}` : String(value).padStart(digits, "0");
  const holds = (value: bigint) => value >= min && value <= max && (value - min) % step === 0n;
  const valueFor = (text: string) => keyValue(text, settings.key.type);

  /** Among texts of one sign and length, the order of text is that of magnitude. */
  function* candidatesAfter(bound: string): Iterable<string> {
    for (const { sign, least, most } of sides) {
      if (!bound.startsWith(sign) && bound > sign) continue;
      const rest = bound.startsWith(sign) ? bound.slice(sign.length) : "";
      const padded = Math.max(digits - sign.length, 1);
      for (let width = padded; width <= Math.max(padded, MOST_DIGITS); width++) {
        const shortest = width === padded ? 0n : 10n ** BigInt(width - 1);
        if (shortest > most) break;
        const found = roundUp(larger(leastAfter(rest, width), shortest), least);
        if (found <= most && found < 10n ** BigInt(width)) yield print(sign ? -found : found);
      }
    }
  }

  return {
    size: Number((max - min) / step + 1n),
    widths: [Math.max(digits, 1), Math.max(print(min).length, print(max).length)],
    has: (text) => /^-?\d+$/.test(text) && holds(BigInt(text)) && print(BigInt(text)) === text,
    valueFor,
    textsFor(value) {
      const whole = /^(-?\d+)(\.0*)?$/.exec(value ?? "")?.[1];
      const texts = whole !== undefined && holds(BigInt(whole)) ? [print(BigInt(whole))] : [];
      return texts.filter((text) => valueFor(text) === value);
    },
    *texts() {
      for (let value = min; value <= max; value += step) yield print(value);
    },
    after: (bound) => [...candidatesAfter(bound)].sort(comparePaths)[0],
  };
}
