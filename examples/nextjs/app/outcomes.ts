export const outcomes = {
  sent: "Check your inbox",
  verified: "Your address is verified",
  used: "That link has been used",
  ended: "That link no longer works",
  mistyped: "That is not an email address",
  failed: "That did not work",
}

export type Outcome = keyof typeof outcomes
