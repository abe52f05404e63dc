import type { NextConfig } from "next"

// In development, Next.js would log each request's URL and each action's arguments, and so the tokens.
export default { logging: false, agentRules: false } satisfies NextConfig
