// Athena's four query calls on the fake AWS's port, as its API reference describes them.
//
//   const athena = serveAthena(aws, async (sql) => ({ names: ["n"], rows: [["1"]], bytes: 0 }));
//   athena.queries;                                     // each with id, sql, input, state and polls
//   athena.next({ runningPolls: Infinity, bytesPerPoll: 1e9 }, /GROUP BY/);   // for the next query that matches
//
// A query is QUEUED at its first poll, and then RUNNING until `answer` settles. What `next` may set:
//   runningPolls, bytesPerPoll   stay RUNNING for so many more polls, and scan so much in each
//   end                          the Status in which it ends, in place of an answer
import { randomUUID } from "node:crypto";
import { AwsError } from "./fake-aws.ts";

const LONGEST_QUERY = 262_144;
const MOST_RESULTS = 1000;

const invalid = (message) => new AwsError("InvalidRequestException", message);

/** `workgroups` gives each workgroup's own output location, or null. */
export function serveAthena(aws, answer, { workgroups = { primary: "s3://results/" }, pageRows = MOST_RESULTS } = {}) {
  const queries = [];
  const scripts = [];

  function find({ QueryExecutionId }) {
    const query = queries.find(({ id }) => id === QueryExecutionId);
    if (!query) throw invalid(`QueryExecution ${QueryExecutionId} was not found`);
    return query;
  }

  aws.onGlue("StartQueryExecution", (input) => {
    const { QueryString: sql, WorkGroup = "primary", ClientRequestToken = "", ResultConfiguration } = input;
    if (ClientRequestToken.length < 32) throw invalid("clientRequestToken is too short");
    if (Buffer.byteLength(sql) > LONGEST_QUERY) throw invalid(`queryString must be at most ${LONGEST_QUERY} long`);
    if (!(WorkGroup in workgroups)) throw invalid(`WorkGroup ${WorkGroup} is not found.`);
    if (!workgroups[WorkGroup] && !ResultConfiguration?.OutputLocation) throw invalid("No output location provided.");
    const earlier = queries.find((query) => query.input.ClientRequestToken === ClientRequestToken);
    if (earlier) return { QueryExecutionId: earlier.id };

    const scripted = scripts.findIndex(({ pattern }) => pattern.test(sql));
    const script = scripted < 0 ? {} : scripts.splice(scripted, 1)[0].script;
    const query = { id: randomUUID(), sql, input, state: "QUEUED", polls: 0, bytes: 0, ...script };
    queries.push(query);
    if (!query.end) {
      answer(sql).then(
        (result) => Object.assign(query, { result, end: { State: "SUCCEEDED" } }),
        ({ message }) => {
          const AthenaError = { ErrorCategory: 2, Retryable: false, ErrorMessage: message };
          query.end = { State: "FAILED", StateChangeReason: message, AthenaError };
        },
      );
    }
    return { QueryExecutionId: query.id };
  });

  aws.onGlue("GetQueryExecution", (input) => {
    const query = find(input);
    if (["QUEUED", "RUNNING"].includes(query.state) && query.polls++ > 0) {
      const hasEnded = query.end && query.polls > 1 + (query.runningPolls ?? 0);
      query.state = hasEnded ? query.end.State : "RUNNING";
      query.bytes += hasEnded ? (query.result?.bytes ?? 0) : (query.bytesPerPoll ?? 0);
    }
    const Status = query.state === query.end?.State ? query.end : { State: query.state };
    const Statistics = query.state === "QUEUED" ? {} : { DataScannedInBytes: query.bytes };
    return { QueryExecution: { QueryExecutionId: query.id, Query: query.sql, Status, Statistics } };
  });

  aws.onGlue("StopQueryExecution", (input) => {
    const query = find(input);
    if (["QUEUED", "RUNNING"].includes(query.state)) query.state = "CANCELLED";
    return {};
  });

  aws.onGlue("GetQueryResults", (input) => {
    const { state, result } = find(input);
    const { MaxResults = MOST_RESULTS, NextToken = "0" } = input;
    if (MaxResults > MOST_RESULTS) throw invalid(`MaxResults is more than maximum allowed length ${MOST_RESULTS}`);
    if (state !== "SUCCEEDED") throw invalid(`Query has not yet finished. Current state: ${state}`);
    const all = [result.names, ...result.rows];
    const start = Number(NextToken);
    const end = start + Math.min(MaxResults, pageRows);
    const datum = (cell) => (cell === null ? {} : { VarCharValue: String(cell) });
    return {
      ResultSet: {
        ResultSetMetadata: { ColumnInfo: result.names.map((Name) => ({ Name, Label: Name, Type: "varchar" })) },
        Rows: all.slice(start, end).map((row) => ({ Data: row.map(datum) })),
      },
      NextToken: end < all.length ? String(end) : undefined,
    };
  });

  return { queries, next: (script, pattern = /^/) => void scripts.push({ script, pattern }) };
}
