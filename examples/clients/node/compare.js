// Compare two aligned faces with a running embedder and scorer, knowing only the .proto files.
//
//   npm ci --prefix examples/clients/node
//   node examples/clients/node/compare.js MODEL FIRST.png SECOND.png
//
// FACEGAUGE_EMBEDDER and FACEGAUGE_SCORER give the addresses, and FACEGAUGE_TOKEN and FACEGAUGE_TLS_CA are
// used if they are set.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const protos = loadSync(["facegauge/v1/embedder.proto", "facegauge/v1/scorer.proto"], {
  includeDirs: [fileURLToPath(new URL("../../../protos", import.meta.url))],
  defaults: true,
});
const { EmbedderService, ScorerService } = grpc.loadPackageDefinition(protos).facegauge.v1;

const { env } = process;
const [model, ...files] = process.argv.slice(2);
const credentials = env.FACEGAUGE_TLS_CA
  ? grpc.credentials.createSsl(readFileSync(env.FACEGAUGE_TLS_CA))
  : grpc.credentials.createInsecure();
const headers = new grpc.Metadata();
if (env.FACEGAUGE_TOKEN) headers.set("authorization", `Bearer ${env.FACEGAUGE_TOKEN}`);
const within = (seconds) => ({ deadline: Date.now() + 1000 * seconds });

const embedder = new EmbedderService(env.FACEGAUGE_EMBEDDER ?? "127.0.0.1:50051", credentials);
const scorer = new ScorerService(env.FACEGAUGE_SCORER ?? "127.0.0.1:50052", credentials);

const faces = {
  models: [{ name: model }],
  images: files.map((file) => ({ data: readFileSync(file) })),
  views: ["VIEW_FUSED"],
  plain: true,
};
const [answer] = (await promisify(embedder.Embed).call(embedder, faces, headers, within(120))).models;
for (const failure of answer.failures) throw new Error(`${files[failure.index]}: ${failure.reason}`);

const scores = scorer.ScorePairs(headers, within(30));
scores.end({ embeddings: answer.views[0], first: { values: [0] }, second: { values: [1] } });
for await (const part of scores) console.log(part.scores.values[0]);
