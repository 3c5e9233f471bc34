// A process of viewers, so that reading the streams takes nothing from the server's thread.
import { get } from "node:http";

const [url = "", token = "", amount = "1"] = process.argv.slice(2);

let arrivals: string[] = [];
for (let viewer = 0; viewer < Number(amount); viewer++) {
  get(url, { headers: { authorization: `Bearer ${token}` }, agent: false }, (response) => {
    response.setEncoding("utf8").on("data", (text: string) => {
      if (!/(^|\n)id: /.test(text)) return;
      // This clock is the same in every process of a machine.
      arrivals.push(String(process.hrtime.bigint()));
      if (arrivals.length < Number(amount)) return;
      process.send?.(arrivals);
      arrivals = [];
    });
  });
}
