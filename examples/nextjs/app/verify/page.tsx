import { verify } from "../actions"

/** The mailed link. Mail scanners follow links, so it only shows a button. */
export default async function Verify({ searchParams }: { searchParams: Promise<{ token?: string }> }) {
  const { token = "" } = await searchParams
  return (
    <>
      <h1>One step left</h1>
      <form action={verify}>
        <input type="hidden" name="key" value={crypto.randomUUID()} />
        <input type="hidden" name="token" value={token} />
        <p>Press the button to confirm your address, and the newsletter if the mail names it.</p>
        <button>Confirm</button>
      </form>
    </>
  )
}
