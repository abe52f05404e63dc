"use client"

import { type ReactNode, useEffect, useId, useRef, useState } from "react"
import { useRequest, useScript } from "./hooks.js"
import { CheckInbox, type CheckInboxProps } from "./inbox.js"
import { describeForm, fill } from "./signup.js"
import type { Schemas } from "./types.js"

export type { SignupState } from "./hooks.js"
export { CheckInbox, type CheckInboxProps }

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

/**
 * Is for a form with your own markup. `submit` takes its data, with the names that SignupForm uses.
 * After a signup, `inbox` has the props for CheckInbox.
 */
export function useSignup({ url, list = [], locale = "", offer = "", source = "react" }: SignupOptions) {
  const [loaded, setLoaded] = useState<{ form?: Schemas["SignupForm"]; loadError?: Error }>({})
  const { form } = loaded
  const { state, setState, run } = useRequest(url, "subscribe", form?.text.failed)
  const [sent, setSent] = useState<{ email: string; lists: string[] }>()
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
    if (!form) return
    const ticked = form.lists.filter(({ key }) => data.getAll("list").includes(key))
    if (ticked.length === 0) return setState({ status: "failed", detail: form.text.no_list })
    const typed = (name: string) => String(data.get(name) ?? "")
    const signup = {
      email: typed("email"), first_name: typed("first_name"), website: typed("website"),
      fields: Object.fromEntries((form.fields ?? []).map(({ key }) => [key, typed(`fields.${key}`)])),
      consent: true, lists: ticked.map(({ key }) => key), wordings: ticked.map(({ wording }) => wording),
      locale: form.locale, offer: form.offer?.key, source,
    }
    if (!await run(signup)) return
    setSent({ email: signup.email.trim(), lists: signup.lists })
    const ownPage = ticked.find(list => list.pending_url)?.pending_url
    if (ownPage) location.assign(ownPage)
  }

  const inbox: CheckInboxProps | undefined = form && sent && state.status === "sent"
    ? { ...sent, url, form, message: state.message, onWrongAddress: () => setState({ status: "idle" }) }
    : undefined
  return { ...loaded, ...state, submit, inbox }
}

export interface SignupFormProps extends SignupOptions {
  id?: string
  className?: string
  /** Is shown if the form cannot be loaded. */
  fallback?: ReactNode
}

/** A newsletter's signup form, in the words of Assent's settings. It has no styles of its own. */
export function SignupForm({ id, className, fallback, ...options }: SignupFormProps) {
  const { form, loadError, status, detail, field, submit, inbox } = useSignup(options)
  const problemId = useId()
  const hintId = useId()
  const email = useRef<HTMLInputElement>(null)
  const hint = useRef<HTMLDivElement>(null)
  const lastStatus = useRef(status)

  useScript(options.url, "assets/hint.js", form, ({ offerHint }) => {
    if (form && email.current && hint.current) offerHint(email.current, hint.current, form.text.hint, form.providers)
  })
  useEffect(() => {
    const isCorrecting = lastStatus.current === "sent" && status === "idle"
    if (isCorrecting || field === "email") email.current?.focus()
    lastStatus.current = status
  }, [status, field])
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
  // The form is hidden rather than removed, so that it keeps what was typed for "Wrong address?".
  const fields = (
    <form
      id={inbox ? undefined : id} className={className} lang={form.locale} aria-busy={isBusy} data-status={inbox ? undefined : status}
      style={inbox && { display: "none" }}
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
          ref={email} name="email" inputMode="email" autoComplete="email" autoCapitalize="none" spellCheck={false} required
          readOnly={isBusy} aria-invalid={field === "email"} aria-describedby={`${hintId} ${problemId}`}
        />
      </label>
      {/* Its room is kept free, or the hint would move the checkbox from under a finger. */}
      <div ref={hint} id={hintId} role="status" style={{ minHeight: "1.5em" }} />
      {/* Only bots fill this in. */}
      <input name="website" tabIndex={-1} autoComplete="off" style={{ display: "none" }} />
      {lists.length > 1 ? <fieldset><legend>{text.choose}</legend>{choices}</fieldset> : choices}
      <button>{isBusy ? text.sending : text.subscribe}</button>
      <div id={problemId} role="alert">{detail}</div>
      <div role="status">{status === "in_line" && text.in_line}</div>
    </form>
  )
  return <>{fields}{inbox && <CheckInbox {...inbox} id={id} className={className} />}</>
}
