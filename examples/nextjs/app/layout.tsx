import type { Metadata } from "next"
import type { ReactNode } from "react"
import "./style.css"

// /verify has a token in its URL, which must not leave in a Referer.
export const metadata: Metadata = { title: "A Next.js app", referrer: "strict-origin", icons: "data:," }

export default function Layout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  )
}
