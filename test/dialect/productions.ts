// The grammar of random expressions. `{type}` is a hole for any expression of that type, and `«a|b»` is a choice.
import { quoted } from "./sample.ts";

const lines = (text) => text.trim().split(/\s*\n\s*/);
const texts = (...values) => values.map(quoted);
const raw = String.raw;

/** What fills a hole when no depth is left. A kind that has no forms is always a constant. */
export const LEAVES = {
  boolean: ["b", "b", "true", "false"],
  integer: ["i", "i", "ti", "0", "1", "2", "-3", "10"],
  small: ["n", "n", "n", "0", "1", "2", "-1", "3"],
  bigint: ["n", "big", "i", "big", "BIGINT '4'", "-5000000000"],
  double: ["x", "x", "y", "y", "2.5E0", "0E0", "-1E-1"],
  real: ["r", "r", "REAL '1.5'"],
  decimal: ["m", "m", "w", "DECIMAL '1.5'", "DECIMAL '-0.07'", "DECIMAL '100.0'"],
  varchar: ["s", "s", "s", "p", "numeral", "'a'", "'é,'"],
  part: ["p", "p", "'a'", "','", "'ab'"],
  date: ["d", "d", "d", "DATE '2024-03-31'"],
  timestamp: ["t", "t", "t", "micros", "TIMESTAMP '2024-02-29 10:00:00'", "TIMESTAMP '2023-06-30 23:59:59.123456'"],
  zoned: [
    "(t AT TIME ZONE {zone})",
    "try(from_iso8601_timestamp(day_text))",
    "TIMESTAMP '2024-03-09 02:30:00 America/New_York'",
  ],
  binary: ["to_utf8(s)", "X'00ff10'"],
  json: ["json_extract(doc, {path})"],
  numbers: ["ns", "ns", "ARRAY[n, 2]"],
  texts: ["ss", "ss", "ARRAY[s, p]"],
  map: ["kv"],
  row: ["pair"],
  interval: lines(`
    INTERVAL '«1|-2|40»' DAY
    INTERVAL «|-» '«1|25»' «HOUR|MINUTE|SECOND»
    INTERVAL '1 02:30:00.5' DAY TO SECOND`),
  months: ["INTERVAL '«1|-1|13»' MONTH", "INTERVAL '1' YEAR", "INTERVAL '1-6' YEAR TO MONTH"],
  zone: texts("UTC", "America/New_York", "Europe/London", "Asia/Kolkata", "+02:00", "-09:30"),
  day_unit: texts("day", "week", "month", "quarter", "year"),
  unit: texts("millisecond", "second", "minute", "hour", "DAY", "week", "month", "quarter", "year"),
  compare: ["=", "<>", "!=", "<", "<=", ">", ">="],
  path: texts("$.a", "$.b", "$", "$[0]", "$.b[1]", "$.a.b", '$["c d"]', "$[2].a", "$.0", "$.b[2]"),
  pattern: texts(
    ...["a", "[0-9]+", "(a)(b)?", raw`\d+$`, "^a.", raw`\s+`, raw`(\w)\W`, "[^a-z,]", "(?i)(abc|ü)", "b|,", raw`\S{2}`],
    ...["(e)$", "(.)", raw`\p{Lu}`, raw`[\s\]%]`, raw`\\|\.`, "(?<first>a+?)c?", raw`\u00e9|\Q%b\E`, "^ *"],
  ),
  grouped: texts("(a)(b)?", raw`(\d)(\d*)`, "^(.*),", "(x)|(a)", "(.)$"),
  mysql: texts(
    ...["%Y-%m-%d", "%Y-%m-%d %H:%i:%s", "%Y/%m/%d/%H", "%Y%m%d%H", "%Y-%m-%dT%H:%i:%sZ", "%Y-%m-%d %T.%f", "%Y-%m"],
    ...["%M %e, %y %l:%i %p", "%a, %d %b %Y", "%Y-%c-%e %k:%i", "%Y-%j"],
  ),
  mysql_out: texts("%x-%v %j %W", "%r %h %I %S 100%% %q", "é %y"),
  joda: texts(
    ...["yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss", "dd/MMM/yyyy:HH:mm:ss Z", "yyyy-MM-dd'T'HH:mm:ssZ", "YYYY/M/d/H"],
    ...[
      "yyyy-MM-dd'T'HH:mm:ss.SSSSSSZZ",
      "yyyyMMddHH",
      "EEE, dd MMM yyyy",
      "yyyy-MM-dd'T'HH:mm:ss'Z'",
      "yyyy-MM-dd HH:mm:ss.SSSS",
      "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z",
    ],
  ),
  joda_out: texts("xxxx-'W'ww-e D DDD", "h:m:s a K k S SS", "EEEE MMMM yy ''%", "y ZZ", "H'h Z"),
};

export const FORMS = {
  boolean: lines(`
    ({«bigint|double|decimal|real|integer»} {compare} {«bigint|double|decimal|integer»})
    ({varchar} {compare} {varchar})
    ({«date|timestamp|zoned»} {compare} {«date|timestamp|zoned»})
    ({boolean} «AND|OR|=» {boolean})
    (NOT {boolean})
    ({«varchar|double|numbers|row|map|json|zoned»} IS «|NOT» NULL)
    ({«small|double»} IS «|NOT» DISTINCT FROM {«small|double»})
    ({«small|double|decimal»} «|NOT» BETWEEN try({«small|double»}) AND try({«small|double»}))
    ({«small|double»} «|NOT» IN (try({«small|double»}), try({small}), 2))
    («n|x» «|NOT» IN (try({«small|double»}), NULL))
    ({varchar} «|NOT» IN ('a', 'abc', {part}))
    ({varchar} «|NOT» LIKE «'a%'|'_'|'%_x_'|p|'%\\'|'a!%%' ESCAPE '!'|'%'»)
    ({numbers} «=|!=» {numbers})
    ({row} «=|!=» {row})
    (({timestamp} - {timestamp}) {compare} {interval})
    (CAST({varchar} AS char(3)) = {part})
    «CAST|TRY_CAST»({«varchar|small|double|json»} AS boolean)
    «is_nan|is_finite|is_infinite»({double})
    starts_with({varchar}, {part})
    regexp_like({varchar}, {pattern})
    contains({numbers}, {small})
    contains(ARRAY[x, y], {double})
    arrays_overlap({numbers}, {numbers})
    «all_match|any_match|none_match»({numbers}, e -> e {compare} {small})
    json_array_contains(doc, «1|'a'|true|n»)`),
  integer: lines(`
    ({integer} «+|-|*|%» {integer})
    (greatest({integer}, -2147483647) / {integer})
    (- ({integer} + 1))
    «abs|sign|round|floor»({integer})
    round({integer} % 1000, «-1|-2|1»)
    «CAST|TRY_CAST»({«varchar|bigint|double|decimal|real|boolean|json»} AS «integer|smallint|tinyint»)
    codepoint(CAST({varchar} AS varchar(1)))`),
  small: lines(`
    ({bigint} % 7)
    length({varchar})
    cardinality({«numbers|texts|map»})
    strpos({varchar}, {part}«|, {small}»)
    position({part} IN {varchar})`),
  bigint: lines(`
    ({bigint} «+|-|*|/|%» {«bigint|integer»})
    mod({bigint}, nullif({small}, 0))
    «greatest|least|coalesce|nullif»({bigint}, {bigint})
    CASE WHEN {boolean} THEN {bigint} WHEN {boolean} THEN {integer} END
    CASE {«small|double»} WHEN try({«small|double»}) THEN {bigint} WHEN 2 THEN 0 ELSE {small} END
    if({boolean}, {bigint}«|, {integer}»)
    coalesce(try({bigint}), -1)
    «bitwise_and|bitwise_or|bitwise_xor»({bigint}, {bigint})
    bitwise_not({bigint})
    «CAST|TRY_CAST»({«varchar|double|decimal|json»} AS bigint)
    length({binary})
    regexp_count({varchar}, «'a'|'[0-9]+'»)
    «year|quarter|month|week|week_of_year|yow|year_of_week|day|day_of_month|dow|day_of_week|doy|day_of_year»({«date|timestamp|zoned»})
    «hour|minute|second|millisecond»({«timestamp|zoned»})
    extract(«YEAR|DOW|DAY_OF_YEAR|WEEK|HOUR» FROM {«timestamp|zoned»})
    «timezone_hour|timezone_minute»({zoned})
    date_diff({day_unit}, {date}, {date})
    date_diff({unit}, {«timestamp|zoned»}, {«timestamp|zoned|date»})
    «to_milliseconds|day|hour|minute|second»(«{timestamp} - {timestamp}|{date} - {date}|{zoned} - {zoned}|{interval} * y|{interval} + {interval}|{interval} / 7»)
    element_at({numbers}, {small})
    {numbers}[{small}]
    element_at({map}, {part})
    {map}[{part}]
    {row}«.a|[1]»
    element_at(pairs, {small}).a
    «array_max|array_min»({numbers})
    array_position({numbers}, {small})
    reduce({numbers}, BIGINT '0', (a, e) -> a + coalesce(e, {small}), a -> a * 2)
    width_bucket(y, ARRAY[0E0, 1E0, 3E0])
    json_array_length(«doc|{json}»)
    json_size(doc, {path})
    url_extract_port(url)`),
  double: lines(`
    ({double} «+|-|*|/|%» {«double|bigint|decimal|real»})
    «abs|sign|floor|ceil|ceiling|round|truncate|-»({double})
    round({double}, «1|2|-1|0»)
    «greatest|least|coalesce|nullif»({double}, {double})
    «CAST|TRY_CAST»({«varchar|bigint|decimal|real|json|boolean»} AS double)
    «CAST|TRY_CAST»(json_extract_scalar(doc, {path}) AS double)
    to_unixtime({«zoned|timestamp»})
    «array_max|array_min»(ARRAY[{double}, {double}])`),
  // The last digit of these differs between maths libraries, so nothing is built on them.
  inexact: lines(`
    «sqrt|cbrt|exp|ln|log2|log10|sin|cos|tan|asin|acos|atan|tanh|degrees|radians»({«double|small»})
    «power|pow|atan2|log»({double}, {double})
    («pi|e|nan|infinity»() * {double})`),
  real: lines(`
    ({real} «+|-|*|/» {«real|small»})
    «abs|floor|round|-»({real})
    round({real}, 1)
    CAST({«double|decimal|small|varchar»} AS real)`),
  decimal: lines(`
    ({decimal} «+|-|*|/|%» {«decimal|small|integer»})
    ({small} «/|-|*» {decimal})
    «abs|sign|floor|ceil|round|truncate|-»({decimal})
    «round|truncate»({decimal}, «1|0|-1|5|-7|-8|-9»)
    «greatest|coalesce»({decimal}, {«decimal|small»})
    «CAST|TRY_CAST»({«varchar|double|decimal|bigint»} AS decimal(«10,2|5,0|20,4|3,3»))`),
  varchar: lines(`
    ({varchar} || {varchar})
    concat({varchar}, {part}, {varchar})
    concat_ws({part}, «{varchar}, {varchar}|{texts}»)
    «lower|upper|trim|ltrim|rtrim|reverse|normalize|url_encode»({varchar})
    «trim|ltrim|rtrim»({varchar}, {part})
    trim(«LEADING|TRAILING|BOTH» {part} FROM {varchar})
    «substr|substring»({varchar}, {small}«|, {small}»)
    substring({varchar} FROM {small} FOR 2)
    replace({varchar}, {part}«|, {varchar}»)
    translate({varchar}, «'ab'|'aa😀'|p», {part})
    «lpad|rpad»({varchar}, {small}, {part})
    split_part({varchar}, {part}, {small})
    chr({small} + «97|233|128512»)
    «greatest|least|coalesce|nullif»({varchar}, {varchar})
    CASE {varchar} WHEN 'a' THEN {varchar} WHEN {part} THEN 'same' END
    CAST({«bigint|double|decimal|real|boolean|date|timestamp|zoned|json»} AS varchar)
    CAST({«varchar|small»} AS varchar(2))
    regexp_extract({varchar}, «{pattern}|{grouped}, 1»)
    regexp_replace({varchar}, «{pattern}|{pattern}, '-'|{pattern}, '[$0\\$]'|{grouped}, '$1$1x'|'b*', ''»)
    «to_hex|to_base64|to_base64url»({binary})
    from_utf8(«to_utf8({varchar})|{binary}»)
    date_format({«timestamp|zoned|date»}, {«mysql|mysql_out»})
    format_datetime({zoned}, {«joda|joda_out»})
    format_datetime({timestamp}, 'yyyy-MM-dd''T''HH:mm:ss.SSS')
    to_iso8601({«date|timestamp|zoned»})
    json_extract_scalar(«doc|doc|{json}|json_parse(doc)», {path})
    json_extract_scalar(CAST({«decimal|double»} AS json), '$')
    json_format(«{json}|CAST({«numbers|map|row|double|decimal|boolean|date»} AS json)|CAST(ss AS json)»)
    url_extract_«protocol|host|path|query|fragment»(url)
    url_extract_parameter(url, «'x'|'y'|'z'|p»)
    url_decode(«url|url_encode({varchar})»)
    array_join({«texts|numbers»}, {part}«|, '?'»)
    element_at({texts}, {small})
    reduce({texts}, '', (a, e) -> a || e, a -> a)
    {row}.b
    current_timezone()`),
  binary: lines(`
    «md5|sha1|sha256»({binary})
    to_utf8({varchar})
    ({binary} || {binary})
    «from_hex|from_base64|from_base64url»(«numeral|p»)
    from_base64(to_base64({binary}))`),
  date: lines(`
    ({date} «+|-» «{months}|INTERVAL '«1|-45»' DAY»)
    date_add({day_unit}, {small}, {date})
    date_trunc({day_unit}, {date})
    «date|last_day_of_month»({«timestamp|zoned|date»})
    «CAST|TRY_CAST»(day_text AS date)
    «from_iso8601_date|date»(«day_text|CAST({date} AS varchar)»)
    element_at(sequence({date}, {date} + INTERVAL '70' DAY, INTERVAL '«1|7»' «DAY|MONTH»), «2|-1»)`),
  timestamp: lines(`
    ({timestamp} «+|-» {«interval|months»})
    date_add({unit}, {small}, {timestamp})
    date_trunc({unit}, {timestamp})
    CAST({«date|timestamp|zoned»} AS timestamp«|(0)|(2)|(6)»)
    «CAST|TRY_CAST»(day_text AS timestamp)
    CAST(CAST({timestamp} AS varchar) AS timestamp«|(0)|(2)|(6)»)
    date_parse(day_text, {mysql})
    date_parse(date_format({timestamp}, '%y %j %r'), '%y %j %r')
    date_parse(date_format({timestamp}, '%m-%d %H'), '%m-%d %H')
    «coalesce|greatest»({timestamp}, {«timestamp|date»})`),
  zoned: lines(`
    ({«zoned|timestamp»} AT TIME ZONE {zone})
    at_timezone({zoned}, {zone})
    from_iso8601_timestamp(day_text)
    with_timezone({timestamp}, {zone})
    ({zoned} «+|-» {«interval|months»})
    date_add({unit}, {small}, {zoned})
    date_trunc({unit}, {zoned})
    from_unixtime(«y * 1000|big % 2000000000|1.7734792135E9 + y»«|, {zone}»)
    from_iso8601_timestamp(to_iso8601({zoned}))
    from_iso8601_timestamp(concat(to_iso8601(«t|micros|CAST(t AS timestamp(0))»), «''|'Z'|'-08:00'|'+0530'»))
    parse_datetime(concat(to_iso8601(«t|micros»), 'Z'), 'yyyy-MM-dd''T''HH:mm:ss.SSSSSS''Z')
    parse_datetime(day_text, {joda})
    parse_datetime(format_datetime(t, 'MM/dd/«yy|yyyy» HH'), 'MM/dd/yy HH')
    CAST({«timestamp|date»} AS timestamp with time zone)
    (CAST(day_text AS timestamp with time zone) AT TIME ZONE {zone})
    coalesce(try(from_iso8601_timestamp(day_text)), from_unixtime(n))`),
  json: lines(`
    json_extract({json}, {path})
    CAST({«small|numbers|map|boolean|row»} AS json)
    CAST(numeral AS json)`),
  numbers: lines(`
    ARRAY[{small}, {bigint}, NULL]
    ({numbers} || {«numbers|small»})
    ({small} || {numbers})
    «concat|array_union|array_intersect|array_except»({numbers}, {numbers})
    «array_distinct|array_sort|reverse»({numbers})
    array_remove({numbers}, {small})
    slice({numbers}, {small}, {small})
    sequence({small}, {small}«|, {small}»)
    repeat({small}, «0|2»)
    flatten(ARRAY[{numbers}, {numbers}])
    transform({numbers}, e -> «e + {small}|cardinality(filter(ns, f -> f < e))|try(6 / e)»)
    transform(pairs, e -> e.a)
    filter({numbers}, e -> e {compare} {small})
    zip_with({numbers}, {texts}, (a, e) -> coalesce(a, length(e)))
    array_sort(map_values({map}))
    «CAST|TRY_CAST»({«json|texts»} AS array(bigint))`),
  texts: lines(`
    split({varchar}, {part}«|, {small}»)
    regexp_extract_all({varchar}, «{pattern}|{grouped}, 1»)
    regexp_split({varchar}, «'[0-9]+'|','|'\\s'»)
    «array_distinct|array_sort»({texts})
    transform({texts}, e -> «upper(e)|e || {part}»)
    array_sort(map_keys({map}))
    CAST({«numbers|json»} AS array(varchar))`),
  map: lines(`
    MAP(ARRAY['k', 'a'], ARRAY[{small}, {bigint}])
    map_concat({map}, {map})
    map_filter({map}, (k, v) -> v {compare} {small})
    transform_values({map}, (k, v) -> v + length(k))
    transform_keys({map}, (k, v) -> k || 'é')
    map_from_entries(«map_entries({map})|zip(ARRAY['p', 'q', 'r', 's'], ns)»)
    CAST(«{json}|json_parse(doc)» AS map(varchar, bigint))
    transform_values(split_to_map(s, ',', '='), (k, v) -> length(v))`),
  row: lines(`
    CAST(ROW({small}, {varchar}) AS row(a bigint, b varchar))
    CAST(«{json}|json_parse(nullif(doc, ''))» AS row(a bigint, b varchar))
    element_at(pairs, {small})
    if({boolean}, {row}, {row})`),
};

/** The types that a whole expression may have. The others are compared through these. */
export const RESULTS = Object.keys(FORMS).filter((type) => !["zoned", "binary", "json"].includes(type));

/** Whole queries. Each hole is inside a TRY. Those that end in ORDER BY are compared in order. */
export const QUERIES = lines(`
  SELECT {«boolean|small|varchar|date|decimal»}, count(*), count({varchar}), count_if({boolean}), sum({small}), avg({small}) FROM sample GROUP BY 1
  SELECT b, «min|max»({«double|varchar|decimal|timestamp»}), «sum|avg»({decimal}), «sum|avg»(y), sum(r), count(DISTINCT {small}) FROM sample WHERE {boolean} GROUP BY b
  SELECT sum({small}) / count(*), try(sum(n) / count_if({boolean})), sum({small}) FILTER (WHERE {boolean}), «bool_and|bool_or|every»({boolean}) FROM sample WHERE {boolean}
  SELECT id % 3 + 1, «max_by|min_by»({varchar}, id), array_agg({small} ORDER BY id DESC), array_agg(DISTINCT n ORDER BY n), «min|max»({«small|double»}, 2) FROM sample GROUP BY id % 3 HAVING count({varchar}) > 2
  SELECT b, histogram({small}), map_agg(id, {varchar}), listagg({varchar}, ';') WITHIN GROUP (ORDER BY id), «bitwise_and_agg|bitwise_or_agg»({small}), cardinality(map_union(kv)) FROM sample WHERE {boolean} GROUP BY b
  SELECT id / 5, «stddev|stddev_samp|stddev_pop|variance|var_samp|var_pop»({small}), «corr|covar_pop|covar_samp|regr_slope|regr_intercept»(y, id), approx_distinct({small}), «arbitrary|any_value»(id / 5) FROM sample WHERE {boolean} GROUP BY id / 5
  SELECT k, b, grouping(k, b), sum(v) FROM (SELECT {small} AS k, b, {small} AS v FROM sample) GROUP BY «ROLLUP (k, b)|CUBE (k, b)|GROUPING SETS ((k), (b, k), ())|k, ROLLUP (b)»
  SELECT id, «row_number|rank|dense_rank|percent_rank|cume_dist»() OVER (PARTITION BY {boolean} ORDER BY {«small|varchar|double»} «ASC|DESC|DESC NULLS FIRST», id), ntile(3) OVER (ORDER BY id) FROM sample
  SELECT id, «lag|lead»({varchar}«|, 2|, 1, 'none'») OVER w, «first_value|last_value»({small}) «|IGNORE NULLS» OVER w, nth_value({small}, 2) OVER w FROM sample WINDOW w AS (PARTITION BY b ORDER BY id)
  SELECT id, «sum|avg|max|count»({«small|decimal»}) OVER (ORDER BY «id ROWS|n RANGE|n GROUPS» BETWEEN «UNBOUNDED|1|2» PRECEDING AND «CURRENT ROW|1 FOLLOWING»), try(id / sum({small}) OVER (PARTITION BY b)) FROM sample
  SELECT b, sum({small}) AS total, rank() OVER (ORDER BY sum(n) DESC) FROM sample GROUP BY b ORDER BY total DESC, b
  SELECT id, {«varchar|small|double|date»} AS v FROM sample ORDER BY v «ASC|DESC|NULLS FIRST», -id «|LIMIT 5|OFFSET 2 LIMIT 3|FETCH FIRST 4 ROWS ONLY»
    SELECT id, n = 0 OR 6 / n > 1, n != 0 AND 6 / n > 1 FROM sample WHERE regexp_like(numeral, '^[0-9]+$') AND CAST(numeral AS bigint) > {small} OR n != 0 AND 6 / n = 2
  SELECT id % 4, approx_percentile({small}, «0.5E0|0.25E0|0.9E0|ARRAY[0E0, 1E0]»), cardinality(histogram({double})) FROM sample GROUP BY 1
  SELECT id, count(*) OVER (ORDER BY «t|d|t AT TIME ZONE '«UTC|-09:30»'» «ASC|DESC» RANGE INTERVAL «'1' MONTH|'30' DAY» PRECEDING) FROM sample
  SELECT id FROM sample WHERE {«small|double»} «IN|NOT IN» (SELECT {«small|double»} FROM sample WHERE {boolean})
  SELECT id, (SELECT max(o.id) FROM sample o WHERE json_extract_scalar(o.doc, {path}) >= json_extract_scalar(«sample.doc|concat(sample.doc, o.p)», {path})) FROM sample
  SELECT id, max(json_extract_scalar(doc, {path})), max(json_extract_scalar(doc, {path})), max(TRY_CAST(json_extract_scalar(doc, {path}) AS double)) FROM sample GROUP BY id
  SELECT DISTINCT {«boolean|small|numbers|row»}, b FROM sample
  SELECT id, e, at FROM sample CROSS JOIN UNNEST({«numbers|texts»}) WITH ORDINALITY AS u(e, at) WHERE {boolean}
  SELECT id, u.* FROM sample, UNNEST({numbers}, pairs) AS u(e, f, g)
  SELECT id, k, v, e FROM sample LEFT JOIN UNNEST({map}) AS u(k, v) ON true LEFT JOIN UNNEST({numbers}) AS z(e) ON true
  SELECT l.id, r.id FROM (SELECT id, {small} AS k FROM sample) l «INNER|LEFT|RIGHT|FULL» JOIN (SELECT id, {«small|double»} AS k FROM sample) r ON l.k = r.k «|AND l.id < r.id»
  SELECT * FROM (SELECT id AS l, {small} AS k FROM sample) «INNER|LEFT|RIGHT|FULL» JOIN (SELECT {integer} AS k, id AS r FROM sample) USING (k)
  SELECT l.id, e FROM (SELECT id, {numbers} AS list FROM sample) l JOIN (VALUES 1, 2, 3, 8) AS v(id) ON l.id = v.id CROSS JOIN UNNEST(list) AS u(e)
  SELECT {«small|decimal»}, b FROM sample «UNION|UNION ALL|INTERSECT|EXCEPT|INTERSECT ALL|EXCEPT ALL» SELECT {«integer|decimal»}, {boolean} FROM sample
  SELECT id, {«small|double»} «IN|NOT IN|= ANY|!= ALL» (SELECT {«small|double»} FROM sample WHERE {boolean}) FROM sample
  SELECT id, {small} «<|<=|>|>=» «ALL|ANY» (SELECT {small} FROM sample WHERE {boolean}) FROM sample
    SELECT id, «x|y» «<|<=|>|>=» «ALL|ANY» (SELECT {double} FROM sample WHERE {boolean}), (id % 3, id % 2) IN (SELECT id, id / 2 FROM sample WHERE {boolean}) FROM sample
  SELECT id, (SELECT count(*) FROM (VALUES 1, 2, 3) AS v(k) WHERE k > coalesce(length(trim(upper(p))), n)), (SELECT max(o.id) FROM sample o WHERE o.n = sample.n AND o.y > sample.y AND concat_ws(trim(o.p), ARRAY[sample.p, 'x']) > 'a'), EXISTS (SELECT 1 FROM sample o WHERE o.id = sample.n AND o.b) FROM sample WHERE {boolean}
  WITH a (k, z) AS (SELECT id, {zoned} FROM sample), c AS (SELECT k, date_trunc('day', z) AS z FROM a) SELECT c.k, CAST(c.z AS varchar), hour(a.z) FROM a JOIN c ON a.k = c.k
  SELECT * FROM (VALUES (1, 'a', NULL), (DECIMAL '2.5', NULL, ARRAY[1])) AS v(k, l, z) CROSS JOIN LATERAL (SELECT k * 2) CROSS JOIN (SELECT max({varchar}) FROM sample)`);
