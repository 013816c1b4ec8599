// Requests to the server.

let review = "";

/** The first status names the review. Every later request carries that name. */
export async function connect() {
  const status = await ask("GET", "status");
  review = status.review;
  return status;
}

export async function ask(method, path, body) {
  let response;
  try {
    const headers = { "Content-Type": "application/json", Review: review };
    response = await fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body) });
  } catch {
    throw new Error("The server does not answer. Start dialact review again; every confirmed decision is saved.");
  }
  if (response.ok) return response.json();
  const faults = await response.json().catch(() => null);
  const message = faults?.detail[0].msg ?? "The server failed. Its terminal shows why.";
  throw Object.assign(new Error(message), { status: response.status });
}
