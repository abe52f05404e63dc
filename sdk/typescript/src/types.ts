// Derives the types of calls from the generated description of the API.

import type { components, paths } from "./openapi.js"

/** Every object of the API, by its name in the OpenAPI file. */
export type Schemas = components["schemas"]
export type FeedEvent = Schemas["FeedEvent"]
export type Subscriber = Schemas["Subscriber"]
export type Verification = Schemas["Verification"]

type Method = "get" | "post" | "put" | "delete"
type Path = Extract<keyof paths, `/v1/${string}`>

/** A route of the private API, such as "GET /v1/lists/{key}". */
export type Route = {
  [P in Path]: { [M in Method]: paths[P][M] extends { responses: object } ? `${Uppercase<M>} ${P}` : never }[Method]
}[Path]

type Operation<R extends Route> = R extends `${infer M} ${infer P extends Path}` ? paths[P][Lowercase<M> & Method] : never

type Body<O> = O extends { requestBody?: never }
  ? { body?: never }
  : O extends { requestBody?: { content: { "application/json": infer B } } }
    ? { body: B }
    : { body: Blob }

export interface CallOptions {
  /**
   * Give your own when the whole call may run twice, as after a double click. Otherwise one is made.
   * Characters outside ASCII are percent-encoded.
   */
  idempotencyKey?: string
  signal?: AbortSignal
}

/** The path, query and body that a route takes. */
export type Input<R extends Route> = CallOptions & Body<Operation<R>> & { headers?: Record<string, string> } &
  (Operation<R> extends { parameters: infer P } ? Omit<P, "header" | "cookie"> : never)

/** The input can be left out when nothing in it is required. */
export type Arguments<R extends Route> = {} extends Input<R> ? [input?: Input<R>] : [input: Input<R>]

type JSONOf<Reply> = Reply extends { content: { "application/json": infer T } } ? T : never

/** The JSON of a route's success. */
export type Output<R extends Route> =
  Operation<R> extends { responses: infer Replies } ? JSONOf<Replies[keyof Replies & (200 | 201 | 202)]> : never

export type JSONRoute = { [R in Route]: [Output<R>] extends [never] ? never : R }[Route]
export type PagedRoute = { [R in JSONRoute]: Output<R> extends { next: string | null } ? R : never }[JSONRoute]
export type Item<R extends Route> = Output<R> extends { data: (infer T)[] } ? T : never
