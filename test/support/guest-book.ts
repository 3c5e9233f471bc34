const SERVER = `import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const page = (guest) => \`<!doctype html><title>Guest book</title><h1>\${readFileSync("title.txt")}</h1><p>Signed by \${guest}</p>
<form method="post" action="/sign"><input name="guest" aria-label="Guest"><button>Sign</button></form><output></output>
<script>new WebSocket("ws://" + location.host).onmessage = ({ data }) => document.querySelector("output").append(data)</script>\`;

createServer(async (request, response) => {
  const { url, headers, socket } = request;
  const body = await text(request);
  if (url === "/") return response.setHeader("content-type", "text/html").end(page(/guest=(\\w+)/.exec(headers.cookie)?.[1]));
  if (url === "/quit") process.exit(0);
  if (url === "/odd") return socket.end("HTTP/1.1 000 \\x7f\\r\\ntrailer: a\\r\\ncontent-length: 0\\r\\n\\r\\n");
  if (url !== "/sign") return response.end(JSON.stringify({ url, headers, body }));
  // As frameworks do, it takes only its own forms, and knows its address from the request.
  if (headers.origin !== "http://" + headers.host) return response.writeHead(403).end();
  const cookies = [body + "; Domain=localhost", "holdpoint.session_token=planted"];
  response.writeHead(303, { location: headers.origin + "/", "set-cookie": cookies, "x-accel-redirect": "/api" }).end();
})
  .on("upgrade", ({ headers }, socket) => {
    const key = createHash("sha1").update(headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
    socket.write("HTTP/1.1 101 OK\\r\\nupgrade: websocket\\r\\nconnection: upgrade\\r\\nsec-websocket-accept: " + key.digest("base64") + "\\r\\n\\r\\n");
    socket.write("\\x81\\x04Live", "latin1");
    socket.on("error", () => undefined).pipe(socket);
  })
  .listen(process.env.PORT, () => console.log("The guest book is open"));
`;

/** A web application with a form, a cookie and a WebSocket, and nothing to install. Other paths echo their request. */
export const GUEST_BOOK = {
  "holdpoint.json": { test: "test -s title.txt", preview: "node server.mjs" },
  "server.mjs": SERVER,
  "title.txt": "Guests",
};
