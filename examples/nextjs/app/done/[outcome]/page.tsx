import { notFound } from "next/navigation"
import { type Outcome, outcomes } from "../../outcomes"

export default async function Done({ params }: { params: Promise<{ outcome: Outcome }> }) {
  const { outcome } = await params
  if (!Object.hasOwn(outcomes, outcome)) notFound()
  return (
    <>
      <h1>{outcomes[outcome]}</h1>
      <p><a href="/">Back to the start</a></p>
    </>
  )
}
