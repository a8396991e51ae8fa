// An OpenID Connect provider on loopback, for the console to sign in with.
// Usage: provider.ts ISSUER REDIRECT_URI, with the client's secret in CLIENT_SECRET.

import { generateKeyPairSync, randomBytes } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import Provider from "oidc-provider";

const GROUPS: Record<string, string[]> = { dana: ["platform"], eve: ["sales"] };
const [issuer = "", redirect = ""] = process.argv.slice(2);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const provider = new Provider(issuer, {
  clients: [
    { client_id: "lictor", client_secret: process.env.CLIENT_SECRET, redirect_uris: [redirect] },
  ],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomBytes(32).toString("hex")] },
  claims: { email: ["email", "email_verified"], profile: ["groups"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, name) => ({
    accountId: name,
    claims: () => ({
      sub: name,
      email: `${name}@example.com`,
      email_verified: true,
      groups: GROUPS[name],
    }),
  }),
});

// The package's own login page loads a font from the internet, so this one stands in for it.
async function logIn(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const accountId = new URL(request.url ?? "", issuer).searchParams.get("account");
  if (!accountId) {
    response.setHeader("Content-Type", "text/html");
    response.end('<link rel="icon" href="data:,"><form><input name="account"></form>');
    return;
  }
  const grant = new provider.Grant({ accountId, clientId: "lictor" });
  grant.addOIDCScope("openid email profile");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

const protocol = provider.callback();
createServer((request, response) =>
  (request.url?.startsWith("/interaction/") ? logIn : protocol)(request, response),
).listen(Number(new URL(issuer).port), "127.0.0.1", () => console.log("ready"));
