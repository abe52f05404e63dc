import { SignupForm } from "@assent-mail/sdk/react"
import { connection } from "next/server"
import { weekly } from "@/lib/assent"
import { allUsers } from "@/lib/users"
import { signUp } from "./actions"

export default async function Home() {
  await connection() // each visit gets a new key, and the table as it is now
  return (
    <>
      <h1>Sign up</h1>
      <form action={signUp} id="signup">
        <input type="hidden" name="key" value={crypto.randomUUID()} />
        <label>Email address <input name="email" inputMode="email" autoComplete="email" required /></label>
        <label><input type="checkbox" name="newsletter" /> {weekly.consentText}</label>
        <button>Sign up</button>
      </form>

      <h2>Or only get the newsletter</h2>
      <SignupForm id="subscribe" url={process.env.ASSENT_URL!} list={weekly.key} source="home" />

      <h2>Users</h2>
      <table>
        <thead><tr><th>Address</th><th>Verified</th><th>Newsletter</th></tr></thead>
        <tbody>
          {allUsers().map(user => (
            <tr key={user.id}><td>{user.email}</td><td>{user.verified_at ? "yes" : "no"}</td><td>{user.newsletter ? "yes" : "no"}</td></tr>
          ))}
        </tbody>
      </table>
    </>
  )
}
