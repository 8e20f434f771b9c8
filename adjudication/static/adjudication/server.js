// Requests that outlast a dropped connection, a restarted server and a new sign-in.

const RETRY_MS = [500, 1000, 2000, 4000];
const TIMEOUT_MS = 20000;

const { owner, sessionUrl } = document.getElementById("reader").dataset;
let csrfToken = document.querySelector("#reader [name=csrfmiddlewaretoken]").value;

class SignedOut extends Error {}

export function pause(milliseconds) {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}

async function send(url, options) {
  const response = await fetch(url, { ...options, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.type === "opaqueredirect") throw new SignedOut();
  return response;
}

// Signing in changes the token. If it was someone else who signed in, this tab must not act for them.
async function renewCsrfToken() {
  const response = await send(sessionUrl);
  const session = response.status === 404 ? null : await response.json();
  if (session?.owner !== owner) throw new SignedOut();
  csrfToken = session.csrfToken;
}

export function postOnce(url, fields) {
  return send(url, { method: "POST", body: new URLSearchParams(fields), headers: { "X-CSRFToken": csrfToken }, keepalive: true });
}

// Resolves to null if the server refuses for good: the address is not this reader's, or the request is wrong.
async function persist(request, read, onFailure) {
  for (let attempt = 0; ; attempt++) {
    try {
      const response = await request();
      if ([400, 404].includes(response.status)) return null;
      if (!response.ok) throw new Error(`The server answered ${response.status}`);
      return await read(response);
    } catch (error) {
      onFailure({ signedOut: error instanceof SignedOut });
      await pause(RETRY_MS[Math.min(attempt, RETRY_MS.length - 1)]);
    }
  }
}

export function get(url, read, onFailure) {
  return persist(() => send(url), read, onFailure);
}

// Repeating is safe: the server stores one answer for each lease.
export function post(url, fields, onFailure) {
  async function request() {
    const response = await postOnce(url, fields);
    if (response.status !== 403) return response;
    await renewCsrfToken();
    return postOnce(url, fields);
  }
  return persist(request, (response) => response.json(), onFailure);
}
