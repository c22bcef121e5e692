// Usage: node chdb_server.js CHDB-MODULE PORT
//
// As much of ClickHouse's HTTP interface as cfgprof uses, in front of the engine that chdb embeds. It has no accounts.
// Its data and config.xml are in the current folder.
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const zlib = require('node:zlib');

const {Session} = require(process.argv[2]);
const session = new Session(path.resolve('data'), {connectionArgs: [`--config-file=${path.resolve('config.xml')}`]});

/**
 * @param {URLSearchParams} parameters
 * @param {Buffer} body
 * @returns {Promise<Uint8Array>}
 */
async function answer(parameters, body) {
  const settings = [...parameters].filter(([name]) => name !== 'query' && name !== 'wait_end_of_query');
  for (const [name, value] of settings) session.query(`SET ${name} = ${value}`);
  try {
    if (parameters.has('query')) {
      const rows = path.resolve('rows.bin');
      fs.writeFileSync(rows, body);
      session.query(parameters.get('query').replace(' FORMAT ', ` FROM INFILE '${rows}' FORMAT `));
      return new Uint8Array();
    }
    const [, sql, format] = /^(.*?)(?: FORMAT (\w+))?$/s.exec(body.toString());
    return (await session.queryAsync(sql, {format: format ?? 'TabSeparated'})).bytes();
  } finally {
    for (const [name] of settings) session.query(`SET ${name} = DEFAULT`);
  }
}

let turn = Promise.resolve();  // a session runs one query at a time

http.createServer((request, response) => {
      const chunks = [];
      request.on('data', chunk => chunks.push(chunk));
      request.on('end', () => {
        turn = turn.then(async () => {
          try {
            const sent = Buffer.concat(chunks);
            const body = request.headers['content-encoding'] === 'gzip' ? zlib.gunzipSync(sent) : sent;
            response.end(await answer(new URL(request.url, 'http://127.0.0.1').searchParams, body));
          } catch (error) {
            response.writeHead(500).end(error.message.slice(Math.max(error.message.indexOf('Code: '), 0)));
          }
        });
      });
    })
    .listen(Number(process.argv[3]), '127.0.0.1');
