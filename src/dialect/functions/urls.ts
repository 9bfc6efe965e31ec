// URLs, as `java.net.URI` reads them. Text that is no URI gives NULL, and a part that is absent gives ''.
import { sql, text } from "../../duckdb/sql.ts";
import { BIGINT, VARCHAR } from "../types.ts";
import { apply, checked, template, type Value } from "../value.ts";
import { fn, type Row } from "./row.ts";
import { percentDecoded } from "./utf8.ts";

/** One character or escape: unreserved, any other visible one beyond ASCII, or one of `signs`. */
const character = (signs: string) => String.raw`(?:[\w.!~*'()${signs}-]|%[0-9a-fA-F]{2}|[^\x00-\x9f\p{Z}])`;
const ANY = character(String.raw`;/?:@&=+$,\[\]`);
const SEGMENT = `${character(";:@&=+$,")}*`;
const SCHEME = "[a-zA-Z][a-zA-Z0-9+.-]*";
const IPV6 = String.raw`\[[0-9a-fA-F:.]*:[0-9a-fA-F:.]*\]`;
const AUTHORITY = String.raw`(?:${character(";:&=+$,")}*@)?${IPV6}(?::\d*)?|${SEGMENT}`;
const HIERARCHY = `(?://(?:${AUTHORITY}))?(?:/${SEGMENT})*`;
const RELATIVE = `${character(";@&=+$,")}+(?:/${SEGMENT})*`;
const OPAQUE = `${SCHEME}:${character(String.raw`;?:@&=+$,\[\]`)}${ANY}*`;
const URI = String.raw`(?:${OPAQUE}|(?:(?:${SCHEME}:)?${HIERARCHY}|${RELATIVE})(?:\?${ANY}*)?)(?:#${ANY}*)?`;
/** What the grammar above lets through and Java does not: a scheme or `//` with nothing after it. */
const UNFINISHED = `^(?:${SCHEME}:(?:#.*)?|(?:${SCHEME}:)?//)$`;

const LABEL = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
const TOP_LABEL = "[a-zA-Z](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
const BYTE = String.raw`(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`;
const HOST = String.raw`${IPV6}|(?:${BYTE}\.){3}${BYTE}|(?:${LABEL}\.)+${TOP_LABEL}\.?|${LABEL}\.?`;
const SERVER = String.raw`^(?:${SCHEME}:)?//(?:[^/?#@]*@)?(${HOST})(?::(\d*))?(?:[/?#]|$)`;
const PARTS = String.raw`^(?:${SCHEME}:[^/][^#]*|(?:${SCHEME}:)?(?://[^/?#]*)?([^?#]*)(?:\?([^#]*))?)(?:#(.*))?$`;

/** Nearly every URL: a scheme, a host's name, maybe a port, and no fault. */
const USUAL = String.raw`[a-z][a-z0-9]*://(?:${LABEL}\.)*${TOP_LABEL}(?::\d+)?(?:/${SEGMENT})*(?:\?${ANY}*)?(?:#${ANY}*)?`;

/** A group of `pattern`. `usualPattern` finds the same in a usual URL, as its first group, and is some times quicker. */
function part(url: Value, pattern: string, group: number, usualPattern?: string): Value {
  return apply(VARCHAR, [url], (x) => {
    const usual = usualPattern
      ? sql`WHEN regexp_full_match(${x}, ${text(USUAL)}) THEN regexp_extract(${x}, ${text(usualPattern)}, 1) `
      : sql``;
    const isUri = sql`regexp_full_match(${x}, ${text(URI)}) AND NOT regexp_matches(${x}, ${text(UNFINISHED)})`;
    return sql`CASE ${usual}WHEN ${isUri} THEN regexp_extract(${x}, ${text(pattern)}, ${group}) END`;
  });
}

const queryOf = (url: Value) => part(url, PARTS, 2, String.raw`^[^?#]*\?([^#]*)`);

function formDecoded(value: Value): Value {
  const fault = "contains($1, '%') AND regexp_matches($1, '%([^0-9a-fA-F]|.[^0-9a-fA-F]|.?$)')";
  return percentDecoded(checked(VARCHAR, "replace($1, '+', ' ')", fault, "Illegal escape in a URL", value));
}

function parameter(url: Value, name: Value): Value {
  const found = "list_filter(string_split(nullif($1, ''), '&'), lambda _pair: split_part(_pair, '=', 1) = $2)[1]";
  const pair = template(VARCHAR, found, queryOf(url), name);
  return formDecoded(template(VARCHAR, "substr($1, length($2) + 2)", pair, name));
}

export const URLS: readonly Row[] = [
  fn("url_extract_protocol(varchar)", ([url]) => part(url, `^(${SCHEME}):`, 1)),
  fn("url_extract_host(varchar)", ([url]) => part(url, SERVER, 1, "^[^/]*//([^:/?#]*)")),
  fn("url_extract_port(varchar)", ([url]) => template(BIGINT, "TRY_CAST($1 AS BIGINT)", part(url, SERVER, 2))),
  fn("url_extract_path(varchar)", ([url]) => percentDecoded(part(url, PARTS, 1, "^[^/]*//[^/?#]*((?:/[^?#]*)?)"))),
  fn("url_extract_query(varchar)", ([url]) => percentDecoded(queryOf(url))),
  fn("url_extract_fragment(varchar)", ([url]) => percentDecoded(part(url, PARTS, 3))),
  fn("url_extract_parameter(varchar, varchar)", ([url, name]) => parameter(url, name)),
  fn("url_encode(varchar)", "replace(replace(replace(url_encode($1), '%20', '+'), '%2A', '*'), '~', '%7E')"),
  fn("url_decode(varchar)", ([value]) => formDecoded(value)),
];
