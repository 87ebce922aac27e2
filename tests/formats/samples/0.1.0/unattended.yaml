at: 2026-06-02 10:18:03+00:00
github:
  acme/shop:
    id: 5000000002
    created_at: 2026-06-01 09:00:00+00:00
    updated_at: 2026-06-01 09:00:00+00:00
    refs:
      refs/squad/firings/research-report-694eca33/1:
        proposal.json: |-
          {
           "version": 1,
           "started_at": "2026-06-02T10:15:03Z",
           "base": "9f3b5b295ad2ec743c5901997b5c7c32c5a0b4ad",
           "tree": "b5733b676b2fdc7a8861cadfe379af0cbc9cb2ec",
           "notes": [
            {
             "by": "scanner",
             "text": "I wrote it.",
             "succeeded": true
            }
           ],
           "left_out": [],
           "protected_patch": "",
           "dollars": 0.00943695,
           "complete": true
          }
        proposal.patch: |
          diff --git a/report.md b/report.md
          new file mode 100644
          index 0000000000000000000000000000000000000000..f786c8ba09bb5ff0ba76c798e125318be2a05676
          --- /dev/null
          +++ b/report.md
          @@ -0,0 +1 @@
          +All quiet.
      refs/squad/state:
        approvals/1a4cd7101a.jsonl: |
          {"version":1,"id":"becb2a295b4f44b9b5fefa5dd5c46fcf","at":"2026-06-02T10:10:02Z","digest":"1a4cd7101af4adf527e42330d4e296780f665b2232e9d790ce9a8964417ca5f6","round":1,"state":"asked","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/tasks/build-e4da79c6","issue":null,"squad":null,"cost_usd":0.0,"resume":{"task":"build"},"by":""}
          {"version":1,"id":"3a081badd5274bf9a7a3981076672df2","at":"2026-06-02T10:13:02Z","digest":"1a4cd7101af4adf527e42330d4e296780f665b2232e9d790ce9a8964417ca5f6","round":1,"state":"approved","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/tasks/build-e4da79c6","issue":null,"squad":null,"cost_usd":0.0,"resume":{"task":"build"},"by":"maintainer"}
          {"version":1,"id":"f16868028d7e4ba9af2a3746393ee8e8","at":"2026-06-02T10:13:03Z","digest":"1a4cd7101af4adf527e42330d4e296780f665b2232e9d790ce9a8964417ca5f6","round":1,"state":"done","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/tasks/build-e4da79c6","issue":null,"squad":null,"cost_usd":0.0,"resume":{"task":"build"},"by":"maintainer"}
        approvals/79028fa74a.jsonl: |
          {"version":1,"id":"1947c38d8a2f40f0b5b8b0fff6300fbe","at":"2026-06-02T10:15:03Z","digest":"79028fa74a0b41bd51b7be9c4f62ef33ca4f53f3f7538743c1301cac11dd8646","round":1,"state":"asked","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/research-report-694eca33/20260602-1015-1","issue":null,"squad":"research","cost_usd":0.00943695,"resume":{"automation":"research/report"},"by":""}
        approvals/a2e9fcb8b4.jsonl: |
          {"version":1,"id":"8d72d7b2766b420d85803f2fa62dfaad","at":"2026-06-02T10:05:00Z","digest":"a2e9fcb8b48224211e8248dc4070be2cc2afa19c6f33953c67c6e12ccaadb2c2","round":1,"state":"asked","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1","issue":null,"squad":"research","cost_usd":0.0096276,"resume":{"automation":"research/digest"},"by":""}
          {"version":1,"id":"9b977d4802004eadb1f4907f5d2bf417","at":"2026-06-02T10:08:01Z","digest":"a2e9fcb8b48224211e8248dc4070be2cc2afa19c6f33953c67c6e12ccaadb2c2","round":1,"state":"approved","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1","issue":null,"squad":"research","cost_usd":0.0096276,"resume":{"automation":"research/digest"},"by":"maintainer"}
          {"version":1,"id":"91407c6a6aaa44dea67fdc39cd10abe4","at":"2026-06-02T10:08:02Z","digest":"a2e9fcb8b48224211e8248dc4070be2cc2afa19c6f33953c67c6e12ccaadb2c2","round":1,"state":"done","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1","issue":null,"squad":"research","cost_usd":0.0096276,"resume":{"automation":"research/digest"},"by":"maintainer"}
        approvals/de8461f198.jsonl: |
          {"version":1,"id":"c4761b00fcc54301b1f0d4cfb414fc87","at":"2026-06-02T10:17:03Z","digest":"de8461f19846f4bbcc407a658036b045c272774ee548e4970025a7631460ef9d","round":1,"state":"asked","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/tasks/train-a9086a1c","issue":null,"squad":null,"cost_usd":0.0,"resume":{"task":"train"},"by":""}
        audit/2026-06-02.jsonl: |
          {"version":1,"id":"research-digest-0d80c7f6.f9bf08f68c5f4de889126e6260ec64bc","at":"2026-06-02T10:05:00Z","event":"fired","subject":"routine research/digest","squad":"research","issue":null,"by":"command","detail":""}
          {"version":1,"id":"a2e9fcb8b4.asked","at":"2026-06-02T10:05:00Z","event":"asked","subject":"pr.create","squad":"research","issue":null,"by":"","detail":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1"}
          {"version":1,"id":"research-digest-0d80c7f6.1.waiting.0.10f0af45","at":"2026-06-02T10:05:01Z","event":"waiting","subject":"routine research/digest","squad":"research","issue":null,"by":"","detail":"pr.create waits for approval. A writer can say `/squad approve a2e9fcb8b4` at https://github.example/acme/shop/issues/1"}
          {"version":1,"id":"a2e9fcb8b4.approved","at":"2026-06-02T10:08:01Z","event":"approved","subject":"pr.create","squad":"research","issue":null,"by":"maintainer","detail":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1"}
          {"version":1,"id":"a2e9fcb8b4.done","at":"2026-06-02T10:08:02Z","event":"done","subject":"pr.create","squad":"research","issue":null,"by":"maintainer","detail":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1"}
          {"version":1,"id":"research-digest-0d80c7f6.1.done.0.ddad993d","at":"2026-06-02T10:08:02Z","event":"done","subject":"routine research/digest","squad":"research","issue":null,"by":"","detail":"scorer: I ranked them. https://github.example/acme/shop/pull/2"}
          {"version":1,"id":"1a4cd7101a.asked","at":"2026-06-02T10:10:02Z","event":"asked","subject":"pr.create","squad":null,"issue":null,"by":"","detail":"Open a draft pull request from squad/tasks/build-e4da79c6"}
          {"version":1,"id":"1a4cd7101a.approved","at":"2026-06-02T10:13:02Z","event":"approved","subject":"pr.create","squad":null,"issue":null,"by":"maintainer","detail":"Open a draft pull request from squad/tasks/build-e4da79c6"}
          {"version":1,"id":"1a4cd7101a.done","at":"2026-06-02T10:13:03Z","event":"done","subject":"pr.create","squad":null,"issue":null,"by":"maintainer","detail":"Open a draft pull request from squad/tasks/build-e4da79c6"}
          {"version":1,"id":"build-e4da79c6.ended","at":"2026-06-02T10:13:03Z","event":"done","subject":"task build","squad":null,"issue":null,"by":"","detail":"It ran on devbox, and exited with status 0. https://github.example/acme/shop/pull/4"}
          {"version":1,"id":"research-report-694eca33.768b54c1f0194c0299c05a09b5cf595b","at":"2026-06-02T10:15:03Z","event":"fired","subject":"routine research/report","squad":"research","issue":null,"by":"command","detail":""}
          {"version":1,"id":"79028fa74a.asked","at":"2026-06-02T10:15:03Z","event":"asked","subject":"pr.create","squad":"research","issue":null,"by":"","detail":"Open a draft pull request from squad/research-report-694eca33/20260602-1015-1"}
          {"version":1,"id":"research-report-694eca33.1.waiting.0.138b2b20","at":"2026-06-02T10:15:03Z","event":"waiting","subject":"routine research/report","squad":"research","issue":null,"by":"","detail":"pr.create waits for approval. A writer can say `/squad approve 79028fa74a` at https://github.example/acme/shop/issues/5"}
          {"version":1,"id":"de8461f198.asked","at":"2026-06-02T10:17:03Z","event":"asked","subject":"pr.create","squad":null,"issue":null,"by":"","detail":"Open a draft pull request from squad/tasks/train-a9086a1c"}
        firings/research-digest-0d80c7f6/000000.jsonl: |
          {"version":1,"id":"f9bf08f68c5f4de889126e6260ec64bc","at":"2026-06-02T10:05:00Z","job":"research-digest-0d80c7f6","number":1,"state":"fired","cause":"command","fired_at":"2026-06-02T10:05:00Z","cools_from":"2026-06-02T10:05:00Z","event":"","event_id":"","failures":0,"detail":"","url":""}
          {"version":1,"id":"1.waiting.0.10f0af45","at":"2026-06-02T10:05:01Z","job":"research-digest-0d80c7f6","number":1,"state":"waiting","cause":"command","fired_at":"2026-06-02T10:05:00Z","cools_from":"2026-06-02T10:05:00Z","event":"","event_id":"","failures":0,"detail":"pr.create waits for approval. A writer can say `/squad approve a2e9fcb8b4` at https://github.example/acme/shop/issues/1","url":""}
          {"version":1,"id":"1.done.0.ddad993d","at":"2026-06-02T10:08:02Z","job":"research-digest-0d80c7f6","number":1,"state":"done","cause":"command","fired_at":"2026-06-02T10:05:00Z","cools_from":"2026-06-02T10:08:02Z","event":"","event_id":"","failures":0,"detail":"scorer: I ranked them.","url":"https://github.example/acme/shop/pull/2"}
        firings/research-report-694eca33/000000.jsonl: |
          {"version":1,"id":"768b54c1f0194c0299c05a09b5cf595b","at":"2026-06-02T10:15:03Z","job":"research-report-694eca33","number":1,"state":"fired","cause":"command","fired_at":"2026-06-02T10:15:03Z","cools_from":"2026-06-02T10:15:03Z","event":"","event_id":"","failures":0,"detail":"","url":""}
          {"version":1,"id":"1.waiting.0.138b2b20","at":"2026-06-02T10:15:03Z","job":"research-report-694eca33","number":1,"state":"waiting","cause":"command","fired_at":"2026-06-02T10:15:03Z","cools_from":"2026-06-02T10:15:03Z","event":"","event_id":"","failures":0,"detail":"pr.create waits for approval. A writer can say `/squad approve 79028fa74a` at https://github.example/acme/shop/issues/5","url":""}
        runs/2026-06-01.jsonl.gz: !!binary |
          H4sIAAAAAAACA+Wcy27jNhRA9/0MrZOUlxRF0t/RVYuioPjoGKPYqWVPF0H+vfIgnZINm0tjOBfF
          EMgiiXUV+ejA1rGkPA+fwmndHw/DDu6GvR92g10/3huuFcDkxhHg4RTWcPoU/HA32PO2AGd8umfb
          F/zEzI7BjrGft8cO9jEUxrdH1rM9Xx9KVvR0OT0d19flr4v8cbH+dRF7ch+2X+3X9bItcLgsy93g
          j8tiT+uwkw/sbrgczvsl3xJgO5het+R4Obvj45fZy2p/3354zp7qsj+EbXW//Pry8sNzBYQ1nM9L
          8A/w1RRe1/Q1ENgDYxKEULLIIt2eLyy26UMYEBrPw+m4hGQTflydPRzCaRt8PPpw/UNusRcf7lf7
          +LRcV+jssqyf13I+fgyH9bru/eHpskFin//+529BwXVR9yH8dgrXZ8n+/vHP0/7KZdLypfgUX97Z
          RW4ys4jBAfMG81S83UPpOKGnuq2nGQTM03oKjTzlSrH/1lT83zXdtPyXqOyl9AzfszQGG+Z50lYa
          jlkq3+6fdJzOUs7aWppBwCytp0BiqezB0gBCKmcmr63DLFVv9086Tmgpb2tpBgGztJ4CiaWqB0t9
          VN4LHcYpTpil5u3+SccJLR3bWppBwCytp0BiqenitVQ5PhoNfgoSsRQK5ZCOE1rauJ8yCIilN1Cg
          sBSgB0sVd8yCUn4MEbO00A3pOKGljespg4BZWk+BxNIu6mk76GdCgQiAvuNDoRvScTpLReN6yiBg
          ltZTILG0i3rSk98O/QFARuyTKCh0QzpOaGnjesogYJbWUyCxtIt6chyUFIzbGGfM0kI3pOOEljau
          pwwCZmk9BRJLu6gnMwqpwwwmztg7Pi+dd0nGCS1tffYphYBYegMFCkt5F/U0OgbjbIF5gdUTL3RD
          Ok5oaeN6yiBgltZTILG0i3pybFYQY+Ree8zSQjek43SWjo3rKYOAWVpPgcTSLupJRRWNBG04x849
          8UI3pOOEljaupwwCZmk9BRJLu6gn7d0sRxmmWQvM0kI3pOOEljaupwwCZmk9BRJLu6gnruwctVUR
          nEYsFYVuSMcJLW1cTxkExNIbKFBYKrqoJzubkTGlY5ix11JR6IZ0nNDSxvWUQcAsradAYmkX9WRE
          mKOLWjNhMUsL3ZCO01kqG9dTBgGztJ4CiaVd1JMDYf08OyUi+lpa6IZ0nNDSxvWUQcAsradAYmkX
          9RQEmJEHx+cZPS4tdEM6Tmhp43rKIGCW1lMgsbSLepq4YBMzk3Mz9nnpWOiGdJzQ0sb1lEFALL2B
          AoWlYx9X7kUvGTPBST1ilpauWUvGCS1tfeVeCgGztJ4CiaVd1JO00YE0c7QQMEsL3ZCOU1l6ffVo
          a2kGAbO0ngKJpV3UE/Mjl3Y7+jcSu3JvLHRDOk5oaeN6yiBgltZTILG0i3qa7damACaGiF1tMha6
          IR0ntLRxPWUQMEvrKZBY2kU9eecC09wb4xRiqSx0QzpOaGnjesogIJbeQIHCUgl93I/v+Rh1ZICe
          e5KidCf6P+OElurW9+MnEDBL6ymQWNrHuSfGhZ/AOs2xq6Bl6axLMk5nKbQ+95RCwCytp0BiaRf1
          BNtRP3DN4iiwK/dkoRvScUJLG9dTBgGztJ4CiaV93PekLRNBSo//1whZuuMnGSe0tPV9TykEzNJ6
          CiSWdlFPAoyTzttZxXf/a8T1TbbQDek4oaWN6ymD8J6lt1H45pamm/N9n8fnahyZGe2kLWZpoRvS
          cUJLG9dTBgGztJ4CiaXfVz39BWTuzgfCVAAA
        runs/2026-06-02.jsonl: |
          {"version":1,"id":"routine-938572eb1297.reserved","at":"2026-06-02T10:05:00Z","name":"routine-938572eb1297","state":"reserved","purpose":"routine","squad":"research","issue":null,"dollars":5.0,"until":"2026-06-02T11:20:00Z","outcome":null,"usage":{"version":1,"lines":[]}}
          {"version":1,"id":"routine-938572eb1297.settled.2","at":"2026-06-02T10:05:00Z","name":"routine-938572eb1297","state":"settled","purpose":"routine","squad":"research","issue":null,"dollars":0.0096276,"until":"2026-06-02T10:05:00Z","outcome":"done","usage":{"version":1,"lines":[{"role":"scorer","model":"claude-sample","calls":2,"tokens":{"input":0,"output":346,"cache_read":1017,"cache_write":1102},"dollars":0.0096276}]}}
          {"version":1,"id":"routine-26f764066f86.reserved","at":"2026-06-02T10:15:03Z","name":"routine-26f764066f86","state":"reserved","purpose":"routine","squad":"research","issue":null,"dollars":5.0,"until":"2026-06-02T11:30:03Z","outcome":null,"usage":{"version":1,"lines":[]}}
          {"version":1,"id":"routine-26f764066f86.settled.2","at":"2026-06-02T10:15:03Z","name":"routine-26f764066f86","state":"settled","purpose":"routine","squad":"research","issue":null,"dollars":0.00943695,"until":"2026-06-02T10:15:03Z","outcome":"done","usage":{"version":1,"lines":[{"role":"scanner","model":"claude-sample","calls":2,"tokens":{"input":0,"output":346,"cache_read":969,"cache_write":1055},"dollars":0.00943695}]}}
        tasks/build.jsonl: |
          {"version":1,"id":"build-e4da79c6.ended","at":"2026-06-02T10:13:03Z","task":"build","attempt":"build-e4da79c6","state":"done","machine":"","detail":"It ran on devbox, and exited with status 0.","url":"https://github.example/acme/shop/pull/4"}
      refs/squad/tasks/train-a9086a1c:
        proposal.json: |-
          {
           "version": 1,
           "started_at": "2026-06-02T10:17:03Z",
           "base": "9f3b5b295ad2ec743c5901997b5c7c32c5a0b4ad",
           "tree": "34b31183b717d51dbafde0b1c6b3e957dea3ca07",
           "notes": [
            {
             "by": "devbox",
             "text": "It ran on devbox, and exited with status 0.",
             "succeeded": true
            }
           ],
           "left_out": [],
           "protected_patch": "",
           "dollars": 0.0,
           "complete": true
          }
        proposal.patch: |
          diff --git a/.squad/cross-machine/results/train.yaml b/.squad/cross-machine/results/train.yaml
          new file mode 100644
          index 0000000000000000000000000000000000000000..032a7dc267d02c4f6ec2067ddd62dd2e8f79f30b
          --- /dev/null
          +++ b/.squad/cross-machine/results/train.yaml
          @@ -0,0 +1,13 @@
          +version: 1
          +id: train
          +target_machine: devbox
          +started_at: '2026-06-02T10:17:03Z'
          +completed_at: '2026-06-02T10:17:03Z'
          +status: completed
          +exit_code: 0
          +stdout: 'train
          +
          +  '
          +stderr: ''
          +duration_seconds: 0.0
          +artifacts: []
    issues:
    - id: 5000000005
      created_at: 2026-06-02 10:05:01+00:00
      updated_at: 2026-06-02 10:08:01+00:00
      author: maintainer
      body: |-
        <!-- squad:approval v1 {"data": {}, "key": "a2e9fcb8b4"} -->
        ### Approval needed: `pr.create`

        Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1

        Someone with write access can answer in a new comment:

        | Comment | Effect |
        |---|---|
        | `/squad approve a2e9fcb8b4` | Allows it once, for exactly the content below |
        | `/squad deny a2e9fcb8b4` | Ends it |

        ```
        squad/research-digest-0d80c7f6/20260602-1005-1
        Tree e8531a658720276e272379355cca62fa1fb5ac5a

        diff --git a/digest.md b/digest.md
        new file mode 100644
        index 0000000..e1334ec
        --- /dev/null
        +++ b/digest.md
        @@ -0,0 +1 @@
        +Ranked.
        ```
      editor: null
      last_edited_at: null
      title: 'Approve pr.create: Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1'
      labels:
      - squad:approval
      state: closed
      state_reason: completed
      closed_at: 2026-06-02 10:08:01+00:00
      comments:
      - id: 5000000007
        created_at: 2026-06-02 10:07:01+00:00
        updated_at: 2026-06-02 10:07:01+00:00
        author: maintainer
        body: /squad approve a2e9fcb8b4
        editor: null
        last_edited_at: null
      labelling:
      - id: 5000000006
        created_at: 2026-06-02 10:05:01+00:00
        updated_at: 2026-06-02 10:05:01+00:00
        kind: labeled
        actor: maintainer
        label: squad:approval
    - id: 5000000009
      created_at: 2026-06-02 10:08:02+00:00
      updated_at: 2026-06-02 10:08:02+00:00
      author: maintainer
      body: |-
        <!-- squad:unattended v1 {"data": {}, "key": "squad/research-digest-0d80c7f6/20260602-1005-1"} -->
        The routine `research/digest` started this work.

        ## scorer

        I ranked them.

        **Untested.** No tests were run on these changes. Review them before you merge.
      editor: null
      last_edited_at: null
      title: research/digest, 2026-06-02 10:05 UTC
      labels: []
      state: open
      state_reason: null
      closed_at: null
      comments: []
      labelling: []
      head: squad/research-digest-0d80c7f6/20260602-1005-1
      reviews: []
      threads: []
    - id: 5000000010
      created_at: 2026-06-02 10:10:02+00:00
      updated_at: 2026-06-02 10:13:02+00:00
      author: maintainer
      body: |-
        <!-- squad:approval v1 {"data": {}, "key": "1a4cd7101a"} -->
        ### Approval needed: `pr.create`

        Open a draft pull request from squad/tasks/build-e4da79c6

        Someone with write access can answer in a new comment:

        | Comment | Effect |
        |---|---|
        | `/squad approve 1a4cd7101a` | Allows it once, for exactly the content below |
        | `/squad deny 1a4cd7101a` | Ends it |

        ```
        squad/tasks/build-e4da79c6
        Tree c91cd076ec55c70653b957b508372400f01a94be

        diff --git a/.squad/cross-machine/results/build.yaml b/.squad/cross-machine/results/build.yaml
        new file mode 100644
        index 0000000..e1b4188
        --- /dev/null
        +++ b/.squad/cross-machine/results/build.yaml
        @@ -0,0 +1,13 @@
        +version: 1
        +id: build
        +target_machine: devbox
        +started_at: '2026-06-02T10:10:02Z'
        +completed_at: '2026-06-02T10:10:02Z'
        +status: completed
        +exit_code: 0
        +stdout: 'build
        +
        +  '
        +stderr: ''
        +duration_seconds: 0.1
        +artifacts: []
        ```
      editor: null
      last_edited_at: null
      title: 'Approve pr.create: Open a draft pull request from squad/tasks/build-e4da79c6'
      labels:
      - squad:approval
      state: closed
      state_reason: completed
      closed_at: 2026-06-02 10:13:02+00:00
      comments:
      - id: 5000000012
        created_at: 2026-06-02 10:12:02+00:00
        updated_at: 2026-06-02 10:12:02+00:00
        author: maintainer
        body: /squad approve 1a4cd7101a
        editor: null
        last_edited_at: null
      labelling:
      - id: 5000000011
        created_at: 2026-06-02 10:10:02+00:00
        updated_at: 2026-06-02 10:10:02+00:00
        kind: labeled
        actor: maintainer
        label: squad:approval
    - id: 5000000014
      created_at: 2026-06-02 10:13:03+00:00
      updated_at: 2026-06-02 10:13:03+00:00
      author: maintainer
      body: |-
        <!-- squad:unattended v1 {"data": {}, "key": "squad/tasks/build-e4da79c6"} -->
        The task `build` ran `echo build`.

        It ran on devbox, and exited with status 0. Its output is in `.squad/cross-machine/results/build.yaml`.

        **Untested.** No tests were run on these changes. Review them before you merge.
      editor: null
      last_edited_at: null
      title: Result of the task build
      labels: []
      state: open
      state_reason: null
      closed_at: null
      comments: []
      labelling: []
      head: squad/tasks/build-e4da79c6
      reviews: []
      threads: []
    - id: 5000000015
      created_at: 2026-06-02 10:15:03+00:00
      updated_at: 2026-06-02 10:15:03+00:00
      author: maintainer
      body: |-
        <!-- squad:approval v1 {"data": {}, "key": "79028fa74a"} -->
        ### Approval needed: `pr.create`

        Open a draft pull request from squad/research-report-694eca33/20260602-1015-1

        Someone with write access can answer in a new comment:

        | Comment | Effect |
        |---|---|
        | `/squad approve 79028fa74a` | Allows it once, for exactly the content below |
        | `/squad deny 79028fa74a` | Ends it |

        ```
        squad/research-report-694eca33/20260602-1015-1
        Tree b5733b676b2fdc7a8861cadfe379af0cbc9cb2ec

        diff --git a/report.md b/report.md
        new file mode 100644
        index 0000000..f786c8b
        --- /dev/null
        +++ b/report.md
        @@ -0,0 +1 @@
        +All quiet.
        ```
      editor: null
      last_edited_at: null
      title: 'Approve pr.create: Open a draft pull request from squad/research-report-694eca33/20260602-1015-1'
      labels:
      - squad:approval
      state: open
      state_reason: null
      closed_at: null
      comments: []
      labelling:
      - id: 5000000016
        created_at: 2026-06-02 10:15:03+00:00
        updated_at: 2026-06-02 10:15:03+00:00
        kind: labeled
        actor: maintainer
        label: squad:approval
    - id: 5000000017
      created_at: 2026-06-02 10:17:03+00:00
      updated_at: 2026-06-02 10:17:03+00:00
      author: maintainer
      body: |-
        <!-- squad:approval v1 {"data": {}, "key": "de8461f198"} -->
        ### Approval needed: `pr.create`

        Open a draft pull request from squad/tasks/train-a9086a1c

        Someone with write access can answer in a new comment:

        | Comment | Effect |
        |---|---|
        | `/squad approve de8461f198` | Allows it once, for exactly the content below |
        | `/squad deny de8461f198` | Ends it |

        ```
        squad/tasks/train-a9086a1c
        Tree 34b31183b717d51dbafde0b1c6b3e957dea3ca07

        diff --git a/.squad/cross-machine/results/train.yaml b/.squad/cross-machine/results/train.yaml
        new file mode 100644
        index 0000000..032a7dc
        --- /dev/null
        +++ b/.squad/cross-machine/results/train.yaml
        @@ -0,0 +1,13 @@
        +version: 1
        +id: train
        +target_machine: devbox
        +started_at: '2026-06-02T10:17:03Z'
        +completed_at: '2026-06-02T10:17:03Z'
        +status: completed
        +exit_code: 0
        +stdout: 'train
        +
        +  '
        +stderr: ''
        +duration_seconds: 0.0
        +artifacts: []
        ```
      editor: null
      last_edited_at: null
      title: 'Approve pr.create: Open a draft pull request from squad/tasks/train-a9086a1c'
      labels:
      - squad:approval
      state: open
      state_reason: null
      closed_at: null
      comments: []
      labelling:
      - id: 5000000018
        created_at: 2026-06-02 10:17:03+00:00
        updated_at: 2026-06-02 10:17:03+00:00
        kind: labeled
        actor: maintainer
        label: squad:approval
    branches: |+
      blob
      mark :1
      data 325
      ---
      name: research
      budget: {daily: 50}
      approvals: {policy: {auto: [commit.push], approve: [pr.create]}}
      ---
      ## Agents
      | Agent | Role |
      |-|-|
      | scanner | Scan the forums |

      ## Routines

      ```yaml
      routines:
      - agents:
        - scorer
        name: digest
        schedule: 0 0 1 1 *
      - agents:
        - scanner
        name: report
        schedule: 0 0 1 1 *
      ```


      blob
      mark :2
      data 13
      Rank things.

      blob
      mark :3
      data 177
      test = "python3 -S -m unittest -v"
      setup = ""
      model = "claude-sample"
      cheap_model = "claude-sample"
      [prices."claude-sample"]
      input = 3
      output = 15
      [machines]
      allow = ['echo *']

      blob
      mark :4
      data 41
      id: build
      payload: {command: echo build}

      blob
      mark :5
      data 41
      id: train
      payload: {command: echo train}

      blob
      mark :6
      data 38
      {"name": "devbox", "capabilities": []}
      blob
      mark :7
      data 29
      # Shop

      `total` adds prices.

      blob
      mark :8
      data 66
      def total(lines):
          return sum(price for price, count in lines)

      blob
      mark :9
      data 143
      import unittest

      from shop import total


      class TotalTest(unittest.TestCase):
          def test_empty(self):
              self.assertEqual(total([]), 0)

      reset refs/heads/main
      commit refs/heads/main
      mark :10
      author maintainer <maintainer@users.noreply.example> 1780304400 +0000
      committer maintainer <maintainer@users.noreply.example> 1780304400 +0000
      data 13
      chore: start
      M 100644 :1 .agents/squads/research/SQUAD.md
      M 100644 :2 .agents/squads/research/scorer.md
      M 100644 :3 .squad/config.toml
      M 100644 :4 .squad/cross-machine/tasks/build.yaml
      M 100644 :5 .squad/cross-machine/tasks/train.yaml
      M 100644 :6 .squad/machines/devbox.json
      M 100644 :7 README.md
      M 100644 :8 shop.py
      M 100644 :9 test_shop.py

      blob
      mark :11
      data 8
      Ranked.

      commit refs/heads/squad/research-digest-0d80c7f6/20260602-1005-1
      mark :12
      author squad-fleet <squad-fleet@noreply.invalid> 1780394700 +0000
      committer squad-fleet <squad-fleet@noreply.invalid> 1780394700 +0000
      data 45
      chore: research/digest, 2026-06-02 10:05 UTC
      from :10
      M 100644 :11 digest.md

      blob
      mark :13
      data 214
      version: 1
      id: build
      target_machine: devbox
      started_at: '2026-06-02T10:10:02Z'
      completed_at: '2026-06-02T10:10:02Z'
      status: completed
      exit_code: 0
      stdout: 'build

        '
      stderr: ''
      duration_seconds: 0.1
      artifacts: []

      commit refs/heads/squad/tasks/build-e4da79c6
      mark :14
      author squad-fleet <squad-fleet@noreply.invalid> 1780395002 +0000
      committer squad-fleet <squad-fleet@noreply.invalid> 1780395002 +0000
      data 32
      chore: Result of the task build
      from :10
      M 100644 :13 .squad/cross-machine/results/build.yaml

      blob
      mark :15
      data 11
      All quiet.

      commit refs/heads/squad/research-report-694eca33/20260602-1015-1
      mark :16
      author squad-fleet <squad-fleet@noreply.invalid> 1780395303 +0000
      committer squad-fleet <squad-fleet@noreply.invalid> 1780395303 +0000
      data 45
      chore: research/report, 2026-06-02 10:15 UTC
      from :10
      M 100644 :15 report.md

      blob
      mark :17
      data 214
      version: 1
      id: train
      target_machine: devbox
      started_at: '2026-06-02T10:17:03Z'
      completed_at: '2026-06-02T10:17:03Z'
      status: completed
      exit_code: 0
      stdout: 'train

        '
      stderr: ''
      duration_seconds: 0.0
      artifacts: []

      commit squad/tasks/train-a9086a1c
      mark :18
      author squad-fleet <squad-fleet@noreply.invalid> 1780395423 +0000
      committer squad-fleet <squad-fleet@noreply.invalid> 1780395423 +0000
      data 32
      chore: Result of the task train
      from :10
      M 100644 :17 .squad/cross-machine/results/train.yaml

local_branches: ''
project: {}
home: {}
