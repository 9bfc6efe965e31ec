import { splitS3 } from "../model/location.ts";
import { parseWaitTarget } from "../storage/aws/wait-for.ts";

/** What a build touches, besides the buckets that hold the tables. */
export interface BuildNeeds {
  /** `s3://bucket/key`. */
  readonly out: string;
  readonly readsGlue: boolean;
  readonly region?: string;
  readonly catalogId?: string;
  readonly waitFor?: readonly string[];
  /** The S3 prefix of the mirror, with its last slash, where there is one. */
  readonly mirrorPrefix?: string;
}

/** Keeps `Fn::Sub` from filling in the user's own text. */
export const unsubstituted = (text: string) => text.replaceAll("${", "${!");

const arn = (rest: string) => ({ "Fn::Sub": `arn:\${AWS::Partition}:${rest}` });

export const allow = (Action: string | readonly string[], Resource: unknown) => ({ Effect: "Allow", Action, Resource });

export const onlyIf = (condition: string, value: unknown) => ({
  "Fn::If": [condition, value, { Ref: "AWS::NoValue" }],
});

/** IAM statements for the build. They refer to the template's `DataBucketArns`, `KmsKeyArns` and `HasKmsKeys`. */
export function buildStatements({
  out,
  readsGlue,
  region,
  catalogId,
  waitFor = [],
  mirrorPrefix,
}: BuildNeeds): object[] {
  const glue = (account: string | undefined, resource: string) =>
    arn(
      `glue:${region ? unsubstituted(region) : "${AWS::Region}"}:${account ? unsubstituted(account) : "${AWS::AccountId}"}:${unsubstituted(resource)}`,
    );
  const account = catalogId?.split(":")[0];
  const catalog = [
    allow(
      ["glue:GetDatabase", "glue:GetDatabases", "glue:GetTable", "glue:GetTables", "glue:GetPartitions"],
      ["catalog", "database/*", "table/*"].map((resource) => glue(account, resource)),
    ),
    // A table names its schema by version id, and IAM matches such a request to no registry or schema.
    allow("glue:GetSchemaVersion", "*"),
  ];
  const buckets = { Ref: "DataBucketArns" };
  // CloudFormation cannot map over a list, so it is joined into text and split again.
  const objects = { "Fn::Split": [",", { "Fn::Sub": ["${Joined}/*", { Joined: { "Fn::Join": ["/*,", buckets] } }] }] };
  const output = splitS3(unsubstituted(out));
  const keys = allow(["kms:Decrypt", "kms:GenerateDataKey"], { Ref: "KmsKeyArns" });
  return [
    ...(readsGlue ? catalog : []),
    ...waitFor.map(parseWaitTarget).map(({ action, kind, name }) => allow(action, glue(undefined, `${kind}/${name}`))),
    allow("s3:ListBucket", buckets),
    allow("s3:GetObject", objects),
    // The build looks for its earlier catalog by listing.
    {
      ...allow("s3:ListBucket", arn(`s3:::${output.bucket}`)),
      Condition: { StringEquals: { "s3:prefix": splitS3(out).key } },
    },
    allow(["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"], arn(`s3:::${output.bucket}/${output.key}`)),
    ...(mirrorPrefix ? mirrorStatements(mirrorPrefix) : []),
    onlyIf("HasKmsKeys", keys),
  ];
}

function mirrorStatements(prefix: string): object[] {
  const { bucket, key } = splitS3(unsubstituted(prefix));
  return [
    {
      ...allow("s3:ListBucket", arn(`s3:::${bucket}`)),
      Condition: { StringLike: { "s3:prefix": `${splitS3(prefix).key}*` } },
    },
    allow(
      ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload", "s3:DeleteObject"],
      arn(`s3:::${bucket}/${key}*`),
    ),
  ];
}
