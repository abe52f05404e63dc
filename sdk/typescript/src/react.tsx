"use client"

import { type ReactNode, useEffect, useId, useRef, useState } from "react"
import { describeForm, type Outcome, sendSignup } from "./signup.js"
import type { Schemas } from "./types.js"

export interface SignupOptions {
  /** Where the browser reaches Assent. */
  url: string
  /** The key of a list, or several. Without it, the form shows every list. */
  list?: string | string[]
  locale?: string
  /** The key of a download that the form promises. */
  offer?: string
  /** Where the form is. It is kept in the ledger. */
  source?: string
}

export type SignupState = Outcome & { status: "idle" | "sending" | "in_line" | "sent" | "failed" }

/** Is for a form with your own markup. `submit` takes its data, with the names that SignupForm uses. */
export function useSignup({ url, list = [], locale = "", offer = "", source = "react" }: SignupOptions) {
  const [loaded, setLoaded] = useState<{ form?: Schemas["SignupForm"]; loadError?: Error }>({})
  const [state, setState] = useState<SignupState>({ status: "idle" })
  // State changes only with the next render, which a double click does not wait for.
  const isBusy = useRef(false)
  const lists = [list].flat().map(key => ["list", key])
  const query = String(new URLSearchParams([["locale", locale], ["offer", offer], ...lists]))

  useEffect(() => {
    let isCurrent = true
    describeForm(url, new URLSearchParams(query)).then(
      form => isCurrent && setLoaded({ form }),
      loadError => {
        console.error(loadError)
        if (isCurrent) setLoaded({ loadError })
      },
    )
    return () => void (isCurrent = false)
  }, [url, query])

  async function submit(data: FormData) {
    const { form } = loaded
    if (!form || isBusy.current) return
    const ticked = form.lists.filter(({ key }) => data.getAll("list").includes(key))
    if (ticked.length === 0) return setState({ status: "failed", detail: form.text.no_list })
    const typed = (name: string) => String(data.get(name) ?? "")
    const signup = {
      email: typed("email"), first_name: typed("first_name"), website: typed("website"),
      fields: Object.fromEntries((form.fields ?? []).map(({ key }) => [key, typed(`fields.${key}`)])),
      consent: true, lists: ticked.map(({ key }) => key), wordings: ticked.map(({ wording }) => wording),
      locale: form.locale, offer: form.offer?.key, source,
    }
    isBusy.current = true
    setState({ status: "sending" })
    const outcome = await sendSignup(url, signup, () => setState({ status: "in_line" })).catch(console.error)
    isBusy.current = false
    if (!outcome?.message) {
      return setState({ status: "failed", detail: outcome?.detail ?? form.text.failed, field: outcome?.field })
    }
    setState({ status: "sent", message: outcome.message })
    const ownPage = ticked.find(list => list.pending_url)?.pending_url
    if (ownPage) location.assign(ownPage)
  }

  return { ...loaded, ...state, submit }
}

export interface SignupFormProps extends SignupOptions {
  id?: string
  className?: string
  /** Is shown if the form cannot be loaded. */
  fallback?: ReactNode
}

/** A newsletter's signup form, in the words of Assent's settings. It has no styles of its own. */
export function SignupForm({ id, className, fallback, ...options }: SignupFormProps) {
  const { form, loadError, status, message, detail, field, submit } = useSignup(options)
  const problemId = useId()
  if (!form) return loadError ? <>{fallback}</> : null

  const { text, lists } = form
  const isBusy = status === "sending" || status === "in_line"
  const choices = lists.map(list => (
    <div key={list.key}>
      <label lang={list.locale}>
        <input type="checkbox" name="list" value={list.key} required={lists.length === 1} />{" "}
        {lists.length > 1 && <strong>{list.name} </strong>}
        {list.consent_text}
      </label>{" "}
      {list.policy_url && <a href={list.policy_url} target="_blank" rel="noopener" title={text.new_tab}>{text.policy}</a>}
    </div>
  ))
  return (
    <form
      id={id} className={className} lang={form.locale} aria-busy={isBusy} data-status={status}
      aria-label={lists.map(list => list.name).join(", ")}
      onSubmit={event => {
        event.preventDefault()
        void submit(new FormData(event.currentTarget))
      }}
    >
      {form.offer && <p>{fill(text.promise, form.offer.name)}</p>}
      {lists.some(list => list.ask_first_name) && (
        <label>{text.first_name} <input name="first_name" autoComplete="given-name" /></label>
      )}
      {form.fields?.map(({ key, label, required, optional }) => (
        <label key={key}>
          {optional ? fill(text.optional, label) : label} <input name={`fields.${key}`} maxLength={255} required={required} />
        </label>
      ))}
      <label>
        {text.email}{" "}
        {/* Browsers refuse a non-ASCII address in type="email". */}
        <input
          name="email" inputMode="email" autoComplete="email" autoCapitalize="none" spellCheck={false} required
          readOnly={isBusy} aria-invalid={field === "email"} aria-describedby={problemId}
        />
      </label>
      {/* Only bots fill this in. */}
      <input name="website" tabIndex={-1} autoComplete="off" style={{ display: "none" }} />
      {lists.length > 1 ? <fieldset><legend>{text.choose}</legend>{choices}</fieldset> : choices}
      <button>{isBusy ? text.sending : text.subscribe}</button>
      <div id={problemId} role="alert">{detail}</div>
      <div role="status">{status === "in_line" ? text.in_line : message}</div>
    </form>
  )
}

// A function keeps "$&" in a label from being read as a pattern.
const fill = (sentence: string, value: string) => sentence.replace("%s", () => value)
