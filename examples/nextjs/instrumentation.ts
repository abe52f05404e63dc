/** Next.js calls this once, as the server starts. */
export async function register() {
  if (process.env.NEXT_RUNTIME === "nodejs") {
    const { followFeed } = await import("./lib/feed")
    void followFeed()
  }
}
