import { webhookHandler } from "@assent-mail/sdk"
import { apply } from "@/lib/users"

export const POST = webhookHandler(process.env.ASSENT_WEBHOOK_SECRET, apply)
