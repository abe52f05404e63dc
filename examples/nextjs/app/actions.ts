"use server"

import { redirect } from "next/navigation"
import { assent, type Problem, weekly } from "@/lib/assent"
import { addUser, noteVerification } from "@/lib/users"
import type { Outcome } from "./outcomes"

// A server action is always a POST.

export async function signUp(form: FormData) {
  const user = addUser(String(form.get("email")))
  const { error, response } = await assent.POST("/v1/email-verifications", {
    // The key was made with the form, so a double click sends one mail.
    params: { header: { "Idempotency-Key": String(form.get("key")) } },
    body: {
      user_id: user.id,
      email: user.email,
      subscribe: form.has("newsletter") ? { lists: [weekly.key], form_version: weekly.formVersion, source: "signup" } : undefined,
    },
  })
  show(response.ok ? "sent" : failure(error))
}

export async function verify(form: FormData) {
  const { data: verification, error } = await assent.POST("/v1/email-verifications/consume", {
    params: { header: { "Idempotency-Key": String(form.get("key")) } },
    body: { token: String(form.get("token")) },
  })
  if (verification) noteVerification(verification)
  show(verification ? "verified" : failure(error))
}

/** The newsletter alone. Assent's own pages do the confirming. */
export async function subscribe(form: FormData) {
  const { error, response } = await assent.POST("/v1/subscriptions", {
    body: { email: String(form.get("email")), consent: form.has("consent"), list: weekly.key, form_version: weekly.formVersion, source: "home" },
  })
  show(response.ok ? "sent" : failure(error))
}

function failure(problem?: Problem): Outcome {
  if (problem?.code === "already_consumed") return "used"
  if (problem?.code === "expired" || problem?.code === "not_found") return "ended"
  if (problem?.field === "email") return "mistyped"
  console.error("Assent:", problem)
  return "failed"
}

function show(outcome: Outcome): never {
  redirect(`/done/${outcome}`)
}
