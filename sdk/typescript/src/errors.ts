import type { Schemas } from "./types.js"

/**
 * One of the API's codes, or one of the SDK's: `no_answer` after a lost connection or a time-out,
 * and `unexpected_answer` if something other than Assent's API answered, such as a proxy.
 */
export type ErrorCode = Schemas["Problem"]["code"] | "no_answer" | "unexpected_answer"

/** A call that failed. Branch on its code, as the message is for people and may change. */
export class AssentError extends Error {
  override name = "AssentError"
  /** The HTTP status, or 0 if there was no answer. */
  status = 0
  /** The field at fault, for `invalid_field`. */
  field?: string
  /** What an import must be told before it can read the file. */
  questions?: Schemas["Problem"]["questions"]
  /** How many seconds to wait, if the answer named a time. */
  retryAfter?: number
  /** Finds the request in the server's log. */
  requestId?: string

  constructor(readonly code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options)
  }
}

export async function errorOf(response: Response): Promise<AssentError> {
  const { status, headers } = response
  const text = await response.text()
  const isProblem = headers.get("Content-Type")?.startsWith("application/problem+json")
  const problem: Partial<Schemas["Problem"]> = isProblem ? JSON.parse(text) : {}
  const error = problem.code
    ? new AssentError(problem.code, problem.detail ?? problem.code)
    : new AssentError("unexpected_answer", `Something other than Assent's API answered ${status}. Check its URL.`)
  return Object.assign(error, {
    status,
    field: problem.field,
    questions: problem.questions,
    retryAfter: Number(headers.get("Retry-After")) || undefined,
    requestId: headers.get("X-Request-Id") ?? undefined,
  })
}
