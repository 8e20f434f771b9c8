// Requests that outlast a dropped connection, a restarted server and a new sign-in.

const RETRY_MS = [500, 1000, 2000, 4000];

let csrfToken = csrfTokenIn(document);

class SignedOut extends Error {}

function csrfTokenIn(page) {
  return page.querySelector("#reader [name=csrfmiddlewaretoken]").value;
}

export function pause(milliseconds) {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}

// Resolves to null when the server says that the address is not this reader's.
async function send(url, options) {
  const response = await fetch(url, { ...options, redirect: "manual", signal: AbortSignal.timeout(20000) });
  if (response.type === "opaqueredirect") throw new SignedOut();
  return response.status === 404 ? null : response;
}

// Signing in changes the token, so a tab that was open at the time has to fetch the new one.
async function renewCsrfToken() {
  const response = await send(location.href);
  if (response) csrfToken = csrfTokenIn(new DOMParser().parseFromString(await response.text(), "text/html"));
  return response !== null;
}

async function postOnce(url, fields) {
  const request = () => send(url, { method: "POST", body: new URLSearchParams(fields), headers: { "X-CSRFToken": csrfToken } });
  let response = await request();
  if (response?.status === 403) response = (await renewCsrfToken()) ? await request() : null;
  if (response && !response.ok) throw new Error(`The server answered ${response.status}`);
  return response && response.json();
}

// Repeating is safe: the server stores one answer for each lease.
export async function post(url, fields, onFailure) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await postOnce(url, fields);
    } catch (error) {
      onFailure({ signedOut: error instanceof SignedOut });
      await pause(RETRY_MS[Math.min(attempt, RETRY_MS.length - 1)]);
    }
  }
}
