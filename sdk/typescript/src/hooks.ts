// What the signup form and its "Check your inbox" share.

import { useEffect, useRef, useState } from "react"
import { type Bodies, load, type Outcome, type Scripts, send } from "./signup.js"

export type SignupState = Outcome & { status: "idle" | "sending" | "in_line" | "sent" | "failed" }

/** Follows one form's request. `run` returns the outcome of a success, and does nothing while another is under way. */
export function useRequest<A extends keyof Bodies>(url: string, action: A, failedText?: string) {
  const [state, setState] = useState<SignupState>({ status: "idle" })
  // State changes only with the next render, which a double click does not wait for.
  const isRunning = useRef(false)

  async function run(body: Bodies[A]): Promise<Outcome | undefined> {
    if (isRunning.current) return
    isRunning.current = true
    setState({ status: "sending" })
    const outcome = await send(url, action, body, () => setState({ status: "in_line" })).catch(console.error)
    isRunning.current = false
    if (!outcome?.message && !outcome?.location) {
      setState({ status: "failed", detail: outcome?.detail ?? failedText, field: outcome?.field })
      return
    }
    setState({ status: "sent", message: outcome.message })
    return outcome
  }

  return { state, setState, run, isBusy: state.status === "sending" || state.status === "in_line" }
}

/** Starts one of Assent's scripts, and again when `key` changes. The form also works if the script does not load. */
export function useScript<Path extends keyof Scripts>(url: string, path: Path, key: unknown, start: (script: Scripts[Path]) => void) {
  useEffect(() => {
    let isCurrent = true
    load(url, path).then(script => isCurrent && start(script), console.error)
    return () => void (isCurrent = false)
  }, [url, path, key])
}
