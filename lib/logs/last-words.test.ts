import { describe, expect, test } from 'vitest';
import { lastWords, saysTheSame } from './last-words';

const repeated = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
const quoteOf = (log, wasKilled = false) => lastWords(log, '', wasKilled).quote;

const goPanic = `2026/03/01 03:12:44 INFO  Started Worker Namespace default TaskQueue orders
panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x18 pc=0x9f1c2a]

goroutine 1 [running]:
github.com/acme/orders/db.(*Pool).Query(0x0, {0xc0001a2000, 0x12})
\t/src/db/pool.go:88 +0x2a
main.main()
\t/src/main.go:41 +0x1b4
exit status 2
`;

const goDump = `fatal error: concurrent map writes\n\n${repeated(
  40,
  (index) =>
    `goroutine ${index} [select]:\nnet/http.(*persistConn).writeLoop(0xc000${index})\n\t/go/transport.go:2421\ncreated by net/http.(*Transport).dialConn in goroutine 9`,
)}`;

describe('the quote', () => {
  test.each([
    ['a Go panic', goPanic, 'panic: runtime error: invalid memory address or nil pointer dereference'],
    ['a dump of every goroutine', goDump, 'fatal error: concurrent map writes'],
    [
      "Go's log.Fatal",
      '2026/03/01 03:12:44 INFO  No logger configured\n2026/03/01 03:12:45 Unable to create client: connection refused\n',
      'Unable to create client: connection refused',
    ],
    [
      'a chained Python traceback',
      `Traceback (most recent call last):
  File "/app/db.py", line 9, in connect
    raise OperationalError("failed")
KeyError: 'primary'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/app/worker.py", line 30, in <module>
    asyncio.run(main())
    ^^^^^^^^^^^^^^^^^^^
psycopg2.OperationalError: FATAL:  password authentication failed for user "cart"

(Background on this error at: https://sqlalche.me/e/20/e3q8)`,
      'psycopg2.OperationalError: FATAL: password authentication failed for user "cart"',
    ],
    [
      'a Python exception with a name of its own',
      'ERROR:root:retry 1 failed\nTraceback (most recent call last):\n  File "w.py", line 3, in <module>\n    load()\napp.config.ImproperlyConfigured: Set QUEUE first\n',
      'app.config.ImproperlyConfigured: Set QUEUE first',
    ],
    [
      "a task's exception in a Python group",
      `  + Exception Group Traceback (most recent call last):
  |   File "/app/worker.py", line 6, in <module>
  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/app/worker.py", line 3, in connect
    | db.Unreachable: db is away
    +------------------------------------`,
      'db.Unreachable: db is away',
    ],
    [
      'not what Python ignores as it exits',
      `Traceback (most recent call last):
  File "/app/worker.py", line 8, in <module>
ValueError: bad queue
Exception ignored in: <function Client.__del__ at 0x7fb3372e1620>
Traceback (most recent call last):
  File "/app/client.py", line 6, in __del__
RuntimeError: Event loop is closed`,
      'ValueError: bad queue',
    ],
    [
      'the setting that Pydantic refuses',
      'Traceback (most recent call last):\n  File "w.py", line 1, in <module>\npydantic_core.ValidationError: 1 validation error for Settings\ndatabase_url\n  Field required',
      'pydantic_core.ValidationError: 1 validation error for Settings database_url',
    ],
    [
      'the setting that Zod refuses',
      'ZodError: [\n  {\n    "path": [\n      "QUEUE"\n    ]\n  }\n]\n    at main (/app/w.js:1:116)\n\nNode.js v20.20.2',
      'ZodError: [ { "path": [ "QUEUE" ] }',
    ],
    [
      'a connection to a name with several addresses in Node',
      `AggregateError [ECONNREFUSED]: 
    at internalConnectMultiple (node:net:1122:18) {
  [errors]: [
    Error: connect ECONNREFUSED 127.0.0.1:5432
        at createConnectionError (node:net:1652:14) {
      _hadError: false,
      port: 5432
    }
  ]
}`,
      'Error: connect ECONNREFUSED 127.0.0.1:5432',
    ],
    [
      'a string thrown in Node',
      'throw "no queue"\n^\nno queue\n(Use `node --trace-uncaught ...` to show where the exception was thrown)\n\nNode.js v20.20.2',
      'no queue',
    ],
    [
      'a JVM that does not start',
      'Unrecognized option: -Xfoo\nError: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.',
      'Unrecognized option: -Xfoo',
    ],
    [
      "Java's root cause, and the pool's farewell after it",
      `Exception in thread "main" org.springframework.beans.factory.BeanCreationException: Error creating bean 'ledger'
\tat org.springframework.beans.factory.support.AbstractBeanFactory.getBean(AbstractBeanFactory.java:200)
Caused by: com.zaxxer.hikari.pool.HikariPool$PoolInitializationException: Failed to initialize pool
\t... 14 more
Caused by: java.net.UnknownHostException: ledger-db
\tat java.base/java.net.Socket.connect(Socket.java:751)
\tSuppressed: java.io.IOException: Stream closed
\t... 31 common frames omitted
2026-03-01 03:12:45.120  INFO 1 --- [ionShutdownHook] com.zaxxer.hikari.HikariDataSource : HikariPool-1 - Shutdown completed.`,
      'Caused by: java.net.UnknownHostException: ledger-db',
    ],
    [
      "Spring Boot's failed start",
      '***************************\nAPPLICATION FAILED TO START\n***************************\n\nDescription:\n\nPort 8080 was already in use.\n\nAction:\n\nStop the process on port 8080.',
      'Description: Port 8080 was already in use.',
    ],
    [
      'a Node stack under npm',
      `/app/node_modules/pg-pool/index.js:45
    Error.captureStackTrace(err)
          ^

Error: connect ECONNREFUSED 10.4.0.9:5432
    at TCPConnectWrap.afterConnect [as oncomplete] (node:net:1607:16) {
  errno: -111,
  severity: 'FATAL',
  code: 'ECONNREFUSED'
}

Node.js v22.11.0
npm error Lifecycle script \`start\` failed with error:
npm error code 1`,
      'Error: connect ECONNREFUSED 10.4.0.9:5432',
    ],
    [
      "a Node error's cause",
      'TypeError: fetch failed\n    at async main (/app/w.js:3:1) {\n  [cause]: Error: getaddrinfo ENOTFOUND flags\n      at lookup (node:dns:120:26)\n}',
      '[cause]: Error: getaddrinfo ENOTFOUND flags',
    ],
    [
      ".NET's inner exception",
      `Unhandled exception. System.InvalidOperationException: An exception has been raised that is likely transient.
 ---> Npgsql.NpgsqlException (0x80004005): Failed to connect to 10.4.0.9:5432
   at Npgsql.Internal.NpgsqlConnector.Connect(NpgsqlTimeout timeout)
   --- End of inner exception stack trace ---
   at Program.<Main>$(String[] args) in /src/Program.cs:line 12`,
      '---> Npgsql.NpgsqlException (0x80004005): Failed to connect to 10.4.0.9:5432',
    ],
    [
      ".NET's console logger",
      'crit: Billing.Worker[0]\n      The license has expired\ninfo: Microsoft.Hosting.Lifetime[0]\n      Application is shutting down...',
      'crit: Billing.Worker[0] The license has expired',
    ],
    [
      'a Rust panic',
      "thread 'main' panicked at src/main.rs:14:37:\nQUEUE must be set\nnote: run with `RUST_BACKTRACE=1` to display a backtrace",
      "thread 'main' panicked at src/main.rs:14:37: QUEUE must be set",
    ],
    [
      'Ruby',
      "/app/worker.rb:4:in 'fetch': key not found: \"QUEUE\" (KeyError)\n\tfrom /app/worker.rb:4:in '<main>'",
      '/app/worker.rb:4:in \'fetch\': key not found: "QUEUE" (KeyError)',
    ],
    [
      'JSON, with shutdown noise after the error',
      `{"level":"error","ts":1772334765.1,"msg":"cannot migrate","error":"column \\"total\\" does not exist"}
{"level":"error","msg":"poll failed","error":"context canceled"}
{"level":"info","msg":"0 tasks failed"}
{"level":"info","msg":"Stopped Worker"}`,
      'cannot migrate: column "total" does not exist',
    ],
    [
      "pino's numbered levels and nested error",
      '{"level":60,"err":{"type":"Error","message":"bad schema","stack":"Error: bad schema\\n at x"},"msg":"bad schema"}\n{"level":50,"msg":"flush failed"}',
      'bad schema',
    ],
    [
      'a traceback inside JSON',
      '{"levelname":"CRITICAL","message":"Worker died","exc_info":"Traceback (most recent call last):\\n  File \\"w.py\\"\\nValueError: no queue"}',
      'Worker died: ValueError: no queue',
    ],
    [
      'logfmt',
      'time=2026-03-01T03:12:44Z level=ERROR msg="cannot start" err="open \\"/etc/tls.key\\": permission denied"\ntime=2026-03-01T03:12:44Z level=INFO msg=bye',
      'cannot start: open "/etc/tls.key": permission denied',
    ],
    [
      "the controller's zap lines",
      `2026-03-01T03:12:44Z\tERROR\tsetup\tunable to create controller\t{"controller": "WorkerDeployment", "error": "no matches for kind \\"Connection\\""}
main.main
\t/workspace/cmd/main.go:112
runtime.main
\t/usr/local/go/src/runtime/proc.go:283`,
      'ERROR setup unable to create controller: no matches for kind "Connection"',
    ],
    [
      'klog',
      'F0301 03:12:44.120394       1 main.go:52] leader election lost\nI0301 03:12:44.2 1 a.go:1] Flushing',
      'leader election lost',
    ],
    [
      'a fatal line before the errors that come of it',
      'FATAL: password authentication failed for user "cart"\nERROR could not flush metrics\nShutting down...\n',
      'FATAL: password authentication failed for user "cart"',
    ],
    [
      'a farewell that holds the cause',
      'starting\nCannot reach the database, exiting\n',
      'Cannot reach the database, exiting',
    ],
    [
      'the last error, not one that was survived',
      `ValueError: bad order\n${repeated(8, (index) => `INFO order ${index} done`)}\nERROR lease lost`,
      'ERROR lease lost',
    ],
    [
      'nothing of an error long past',
      `ValueError: bad order\n${repeated(30, (index) => `INFO order ${index} done`)}`,
      null,
    ],
    ['a plain last line', 'starting\nusage: worker QUEUE\n', 'usage: worker QUEUE'],
    ['colour', '\u001b[2m2026-03-01T03:12:44Z\u001b[0m \u001b[1;31mERROR\u001b[0m no queue\n', 'ERROR no queue'],
    ['control bytes', '\ufeffError: a\u0000b\u0007 \u202ec\u001b]0;title\u0007d\r\n', 'Error: ab cd'],
    ['control bytes inside JSON', '{"level":"fatal","msg":"\\u001b[31mno\\u0000 \\u202equeue"}', 'no queue'],
    ['a progress bar', 'Loading 10%\rLoading 90%\rError: disk full\n', 'Error: disk full'],
    ['an empty log', '', null],
    ['a blank log', '\n \n\u001b[0m\n', null],
  ])('%s', (_, log, quote) => {
    expect(quoteOf(log)).toBe(quote);
    expect(lastWords(log.replaceAll('\n', '\r\n'), '', false)).toEqual(lastWords(log, '', false));
  });

  test('a process that was killed is quoted only on memory', () => {
    expect(quoteOf('ERROR order 7 failed\nresizing image 8\n', true)).toBeNull();
    const heap = 'FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory';
    expect(quoteOf(`${heap}\n 1: 0xb8ced1 node::Abort()\n`, true)).toBe(heap);
  });

  test('the termination message comes first, unless it repeats the log', () => {
    expect(lastWords('ERROR giving up\n', 'Schema 41 expected\n', false)).toEqual({
      quote: 'Schema 41 expected',
      terminationMessage: ['Schema 41 expected'],
      lines: ['ERROR giving up'],
    });
    expect(lastWords(goPanic, goPanic.slice(-90), false)).toEqual(lastWords(goPanic, '', false));
  });
});

describe('the lines', () => {
  test('a short log is kept as it was written', () => {
    expect(lastWords(goPanic, '', false).lines).toEqual(goPanic.trimEnd().split('\n'));
  });

  test('a telling line far from the end is kept, with a mark for the gap', () => {
    const { lines } = lastWords(goDump, '', false);
    expect([lines[0], lines[5], lines.at(-1)]).toEqual([goDump.split('\n')[0], '…', goDump.split('\n').at(-1)]);
  });

  test.each([
    ['one huge line', `Error: ${'😀x'.repeat(80_000)}`],
    ['many long lines', repeated(200, (index) => `Error: ${index} ${'word '.repeat(200)}`)],
    ['a long trace', `panic: ${'x'.repeat(900)}\n${repeated(199, () => `\t${'y'.repeat(900)}`)}`],
    ['many short lines', repeated(200, () => 'no')],
  ])('%s stays within the limits', (_, log) => {
    const { quote, lines, terminationMessage } = lastWords(log, `${log.slice(0, 4000)}\nend`, false);
    expect([...quote].length).toBeLessThanOrEqual(300);
    expect(lines.length).toBeGreaterThan(0);
    expect(lines.length).toBeLessThanOrEqual(30);
    expect(lines.join('').length).toBeLessThanOrEqual(2400);
    expect(terminationMessage.join('').length).toBeLessThanOrEqual(600);
    expect([quote, ...lines].every((text) => text.isWellFormed())).toBe(true);
  });
});

describe('secrets', () => {
  test.each([
    'Error: cannot reach postgres://cart:hunter2@db:5432/cart',
    'Error: 401 for Authorization: Bearer hunter2.abc-def',
    'Error: {"Authorization":"Basic hunter2=="}',
    'Error: host=db password=hunter2 sslmode=disable',
    'Error: Server=db;Pwd=hunter2;User=cart',
    'Error: GET /v1?api_key=hunter2&page=1',
    "Error: {'client_secret': 'a hunter2'}",
    'Error: {User:cart Password:hunter2}',
    'Error: DB_PASSWORD: hunter2',
    'Error: cannot dial cart:hunter2@tcp(db:3306)/cart',
    'Error: migrate --password hunter2 --yes failed',
    'Error: password = hunter2 in db.ini',
    'Error: { password: hunter2, user: cart }',
    'Error: x-api-key: hunter2 was refused',
    'Error: Jwt:Secret=hunter2',
    'Error: DB_PASS=hunter2',
    'Error: ENCRYPTION_KEY=hunter2',
    'Error: SECRET_KEY_BASE=hunter2',
    'Error: passphrase=hunter2',
    'Error: GET https://blobs.example/a?se=1&sig=hunter2',
    'Error: GET https://blobs.example/a?X-Amz-Signature=hunter2',
    `Error: Invalid API Key provided: sk_live_${'hunter2'.repeat(3)}`,
    `Error: cannot clone https://ghp_${'hunter2'.repeat(5)}@git.example/a`,
    'Error: POST https://hooks.slack.com/services/T0000/B0000/hunter2hunter2',
    'Error: eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.hunter2',
    'Error: -----BEGIN RSA PRIVATE KEY-----\\nhunter2',
    `MIIEvQ${'hunter2x'.repeat(7)}AB`,
    '{"level":"fatal","msg":"bad config {\\"password\\":\\"hunter2\\"}","token":"a\\"b hunter2"}',
    `Error: ${'x'.repeat(270)} amqp://a:hunter2${'y'.repeat(50)}@mq`,
  ])('%s is masked', (line) => {
    const kept = JSON.stringify([lastWords(line, '', false), lastWords('', line, false)]);
    expect(kept).not.toContain('hunter2');
    expect(kept).toContain('***');
  });

  test.each([
    'FATAL: password authentication failed for user "cart"',
    'Error: invalid token: expired',
    "Error: Access denied for user 'cart'@'10.0.0.4' (using password: YES)",
    'Error: DB_PASSWORD: required',
    'Error: cannot read password: EOF',
    'SyntaxError: Unexpected token: "}"',
    'Error: cannot get token: oauth2: server sent 503',
    'Error: cannot get token: x509: unknown authority',
    'Error: may not read arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/db',
    'Error: --password is required',
    'Error: duplicate row, partition_key=42 bypass=true',
    'Error: cannot read secret: permission denied',
    'Error: Bearer authentication is required',
    'Error: cannot reach https://flags:8443/v1',
  ])('%s is left alone', (line) => {
    expect(quoteOf(line)).toBe(line);
  });
});

test('quotes that differ only in numbers, other than error codes, say the same', () => {
  expect(saysTheSame('read 10.0.0.4:51234: reset at 0xc00a1f', 'read 10.0.0.17:40012: reset at 0xc0b2')).toBe(true);
  expect(saysTheSame('connection refused', 'password authentication failed')).toBe(false);
  expect(saysTheSame('failed with status code 401', 'failed with status code 503')).toBe(false);
  expect(saysTheSame('query failed (SQLSTATE 28P01)', 'query failed (SQLSTATE 42P01)')).toBe(false);
  expect(saysTheSame(null, 'connection refused')).toBe(false);
});
