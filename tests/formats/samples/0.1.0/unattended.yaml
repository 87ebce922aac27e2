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
        approvals/12b23af7c8.jsonl: |
          {"version":1,"id":"0e6369ede7004f52adb43f92197d0162","at":"2026-06-02T10:10:02Z","digest":"12b23af7c8678441e70895b8dea58e26ecf03b6f409ca1971783023ac5fc323a","round":1,"state":"asked","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/tasks/build-e4da79c6","issue":null,"squad":null,"cost_usd":0.0,"resume":{"task":"build"},"by":""}
          {"version":1,"id":"5a0739e24dd947b0ba9e862a6fff7dc7","at":"2026-06-02T10:13:02Z","digest":"12b23af7c8678441e70895b8dea58e26ecf03b6f409ca1971783023ac5fc323a","round":1,"state":"approved","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/tasks/build-e4da79c6","issue":null,"squad":null,"cost_usd":0.0,"resume":{"task":"build"},"by":"maintainer"}
          {"version":1,"id":"9da73b78b67846cc803fd2b9a5bc7bed","at":"2026-06-02T10:13:03Z","digest":"12b23af7c8678441e70895b8dea58e26ecf03b6f409ca1971783023ac5fc323a","round":1,"state":"done","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/tasks/build-e4da79c6","issue":null,"squad":null,"cost_usd":0.0,"resume":{"task":"build"},"by":"maintainer"}
        approvals/79028fa74a.jsonl: |
          {"version":1,"id":"ff4b6773e101408f87767aaa020ebd58","at":"2026-06-02T10:15:03Z","digest":"79028fa74a0b41bd51b7be9c4f62ef33ca4f53f3f7538743c1301cac11dd8646","round":1,"state":"asked","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/research-report-694eca33/20260602-1015-1","issue":null,"squad":"research","cost_usd":0.00943695,"resume":{"automation":"research/report"},"by":""}
        approvals/8ff5cc6718.jsonl: |
          {"version":1,"id":"0c7dbe51464a4c0488c1c63393c7ef61","at":"2026-06-02T10:17:03Z","digest":"8ff5cc67189d9b6dea52b157fffd981faac1bc8275828daf079bf708d90f0fee","round":1,"state":"asked","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/tasks/train-a9086a1c","issue":null,"squad":null,"cost_usd":0.0,"resume":{"task":"train"},"by":""}
        approvals/a2e9fcb8b4.jsonl: |
          {"version":1,"id":"0d2b460016074a75b7568713c8946a7d","at":"2026-06-02T10:05:00Z","digest":"a2e9fcb8b48224211e8248dc4070be2cc2afa19c6f33953c67c6e12ccaadb2c2","round":1,"state":"asked","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1","issue":null,"squad":"research","cost_usd":0.0096276,"resume":{"automation":"research/digest"},"by":""}
          {"version":1,"id":"ac2f42d0b5d94dc0978259560ff52689","at":"2026-06-02T10:08:01Z","digest":"a2e9fcb8b48224211e8248dc4070be2cc2afa19c6f33953c67c6e12ccaadb2c2","round":1,"state":"approved","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1","issue":null,"squad":"research","cost_usd":0.0096276,"resume":{"automation":"research/digest"},"by":"maintainer"}
          {"version":1,"id":"b3b7e5edc9a2410da21d4bed706d694b","at":"2026-06-02T10:08:02Z","digest":"a2e9fcb8b48224211e8248dc4070be2cc2afa19c6f33953c67c6e12ccaadb2c2","round":1,"state":"done","action":"pr.create","level":"approve","summary":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1","issue":null,"squad":"research","cost_usd":0.0096276,"resume":{"automation":"research/digest"},"by":"maintainer"}
        audit/2026-06-02.jsonl: |
          {"version":1,"id":"research-digest-0d80c7f6.a39d0d0456e1436d996f693683007bb5","at":"2026-06-02T10:05:00Z","event":"fired","subject":"routine research/digest","squad":"research","issue":null,"by":"command","detail":""}
          {"version":1,"id":"a2e9fcb8b4.asked","at":"2026-06-02T10:05:00Z","event":"asked","subject":"pr.create","squad":"research","issue":null,"by":"","detail":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1"}
          {"version":1,"id":"research-digest-0d80c7f6.1.waiting.0.bce09aea","at":"2026-06-02T10:05:01Z","event":"waiting","subject":"routine research/digest","squad":"research","issue":null,"by":"","detail":"pr.create waits for approval. A writer can say `/squad approve a2e9fcb8b4` at https://github.example/acme/shop/issues/1"}
          {"version":1,"id":"a2e9fcb8b4.approved","at":"2026-06-02T10:08:01Z","event":"approved","subject":"pr.create","squad":"research","issue":null,"by":"maintainer","detail":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1"}
          {"version":1,"id":"a2e9fcb8b4.done","at":"2026-06-02T10:08:02Z","event":"done","subject":"pr.create","squad":"research","issue":null,"by":"maintainer","detail":"Open a draft pull request from squad/research-digest-0d80c7f6/20260602-1005-1"}
          {"version":1,"id":"research-digest-0d80c7f6.1.done.0.ddad993d","at":"2026-06-02T10:08:02Z","event":"done","subject":"routine research/digest","squad":"research","issue":null,"by":"","detail":"scorer: I ranked them. https://github.example/acme/shop/pull/2"}
          {"version":1,"id":"12b23af7c8.asked","at":"2026-06-02T10:10:02Z","event":"asked","subject":"pr.create","squad":null,"issue":null,"by":"","detail":"Open a draft pull request from squad/tasks/build-e4da79c6"}
          {"version":1,"id":"12b23af7c8.approved","at":"2026-06-02T10:13:02Z","event":"approved","subject":"pr.create","squad":null,"issue":null,"by":"maintainer","detail":"Open a draft pull request from squad/tasks/build-e4da79c6"}
          {"version":1,"id":"12b23af7c8.done","at":"2026-06-02T10:13:03Z","event":"done","subject":"pr.create","squad":null,"issue":null,"by":"maintainer","detail":"Open a draft pull request from squad/tasks/build-e4da79c6"}
          {"version":1,"id":"build-e4da79c6.ended","at":"2026-06-02T10:13:03Z","event":"done","subject":"task build","squad":null,"issue":null,"by":"","detail":"It ran on devbox, and exited with status 0. https://github.example/acme/shop/pull/4"}
          {"version":1,"id":"research-report-694eca33.c7978582816541d683cd9d446ad69719","at":"2026-06-02T10:15:03Z","event":"fired","subject":"routine research/report","squad":"research","issue":null,"by":"command","detail":""}
          {"version":1,"id":"79028fa74a.asked","at":"2026-06-02T10:15:03Z","event":"asked","subject":"pr.create","squad":"research","issue":null,"by":"","detail":"Open a draft pull request from squad/research-report-694eca33/20260602-1015-1"}
          {"version":1,"id":"research-report-694eca33.1.waiting.0.af97e080","at":"2026-06-02T10:15:03Z","event":"waiting","subject":"routine research/report","squad":"research","issue":null,"by":"","detail":"pr.create waits for approval. A writer can say `/squad approve 79028fa74a` at https://github.example/acme/shop/issues/5"}
          {"version":1,"id":"8ff5cc6718.asked","at":"2026-06-02T10:17:03Z","event":"asked","subject":"pr.create","squad":null,"issue":null,"by":"","detail":"Open a draft pull request from squad/tasks/train-a9086a1c"}
        firings/research-digest-0d80c7f6/000000.jsonl: |
          {"version":1,"id":"a39d0d0456e1436d996f693683007bb5","at":"2026-06-02T10:05:00Z","job":"research-digest-0d80c7f6","number":1,"state":"fired","cause":"command","fired_at":"2026-06-02T10:05:00Z","cools_from":"2026-06-02T10:05:00Z","event":"","event_id":"","failures":0,"detail":"","url":""}
          {"version":1,"id":"1.waiting.0.bce09aea","at":"2026-06-02T10:05:01Z","job":"research-digest-0d80c7f6","number":1,"state":"waiting","cause":"command","fired_at":"2026-06-02T10:05:00Z","cools_from":"2026-06-02T10:05:00Z","event":"","event_id":"","failures":0,"detail":"pr.create waits for approval. A writer can say `/squad approve a2e9fcb8b4` at https://github.example/acme/shop/issues/1","url":""}
          {"version":1,"id":"1.done.0.ddad993d","at":"2026-06-02T10:08:02Z","job":"research-digest-0d80c7f6","number":1,"state":"done","cause":"command","fired_at":"2026-06-02T10:05:00Z","cools_from":"2026-06-02T10:08:02Z","event":"","event_id":"","failures":0,"detail":"scorer: I ranked them.","url":"https://github.example/acme/shop/pull/2"}
        firings/research-report-694eca33/000000.jsonl: |
          {"version":1,"id":"c7978582816541d683cd9d446ad69719","at":"2026-06-02T10:15:03Z","job":"research-report-694eca33","number":1,"state":"fired","cause":"command","fired_at":"2026-06-02T10:15:03Z","cools_from":"2026-06-02T10:15:03Z","event":"","event_id":"","failures":0,"detail":"","url":""}
          {"version":1,"id":"1.waiting.0.af97e080","at":"2026-06-02T10:15:03Z","job":"research-report-694eca33","number":1,"state":"waiting","cause":"command","fired_at":"2026-06-02T10:15:03Z","cools_from":"2026-06-02T10:15:03Z","event":"","event_id":"","failures":0,"detail":"pr.create waits for approval. A writer can say `/squad approve 79028fa74a` at https://github.example/acme/shop/issues/5","url":""}
        runs/2026-06-01.jsonl.gz: !!binary |
          H4sIAAAAAAACA+WczW4bNxRG932MWdsu/3/0HF21KArOkGyEjEeuRkoXht+9M4YbkDXrSyHsRREC
          WcTRfGPp6EDWkRw9D1/CeT2eluFA74ajHw6DWz/fC6uNZ9YSG/XDOazh/CX44W5wl+0ARpi6J9sf
          +hOxB0IPhPy8Xba4x1CYb5esF3fZL0pO9HQ9P53Wt+P3Q/64Ov92iDtPn7Z/Oq7rdTtguc7z3eBP
          8+zO63CQD+RuuC6X45xfE0oOVL1dk9P1Mp0ev26vq/t9++I5u6nzcQnb6X759eXlh+cKCGu4XObg
          H+g3U3g707dAIA+ESMq5lkUW6fX5ymJbL2EAaDwP59Mckqvw4zq5ZQnnbfh48mH/RtPsrj7cr+7x
          ad5POLl5Xl/Pcjl9Dsu6n/u4PF03SOT1+7/+lWq6Hzp9Cr+dw34ryd9f/nk+7lyUkS/Fm/jywV0k
          g5o4lVJrEyFP+ft7KJ0jemraeppBgDytp9DIU6Y1+XdN+f9d003Lf4hKXkq38CNLveLeGqVFkByy
          VL6/f9I5nqWMtLU0gwBZWk8BxVLZg6XceWOl0WzkCrJUv79/0jmipaytpRkEyNJ6CiiW6h4sFcRp
          G50bmaaQpbbwnCyZI1oqGj8zTSFAltZTQLHU9mCpCW7yLFDjQUtpoRzSOaKljfspgwBYegMFDEsp
          7cFSzWJUkVvHuIcsLXRDOke0tHE9ZRAgS+spoFjaRT3F0alomPXEGcjSQjekczxLeeN6yiBAltZT
          QLG0i3qKRBiruCZMQI1PC92QzhEtbVxPGQTI0noKKJZ2UU8hTF4Hp/kYAmRpoRvSOaKljespgwBZ
          Wk8BxdIu6klZboWlwksiAUtZoRvSOaKljespgwBYegMFDEtZF/UUmaHBEUGmCL33xArdkM4RLW1c
          TxkEyNJ6CiiWdlFPRCnnjVaOewFZWuiGdI5nqWhcTxkEyNJ6CiiWdlFPknjJmFBBCvCxtNAN6RzR
          0sb1lEGALK2ngGJpF/XkmAncaRq0Y5ClhW5I54iWNq6nDAJkaT0FFEu7qKdIrVdye+4/Rui9J17o
          hnSOaGnjesogAJbeQAHDUt5FPfGoqBm9myY5QpYWuiGdI1rauJ4yCJCl9RRQLO2inraTjtYHqaSA
          Xi/lhW5I53iWysb1lEGALK2ngGJpF/Xkt+dSzkZO4kggSwvdkM4RLW1cTxkEyNJ6CiiWdlFPxlNj
          IqXeBQdZWuiGdI5oaeN6yiBAltZTQLG0i3qSnilGXLRcQb9tIgrdkM4RLW1cTxkEwNIbKGBYKrqo
          p0AcGwWbGAH/R4kodEM6R7S0cT1lECBL6ymgWNpFPXEvvCJUSa+gxheFbkjnWJbujx6NGz+FAFla
          TwHF0i7qSYye0e1hwAtlIUsL3ZDOES1tXE8ZBMjSegoolnZRT9ob4qONTE/QK1Gi0A3pHNHSxvWU
          QYAsraeAYmkX9TQSztTILZVsAiyVhW5I54iWNq6nDAJg6Q0UMCyVXdQTDYZaMQqlDGhpoRvSOaKl
          jespgwBZWk8BxdIu6snKOKnRSEfAV6JkoRvSOZ6ltHE9ZRAgS+spoFjaRT0xya3xo7GTAS0tdEM6
          R7S0cT1lECBL6ymgWNpFPTEraeTeaT1Cn20iC92QzhEtbVxPGQTI0noKKJZ2UU+cODUFHqj2H/4W
          9P5DttAN6RzR0sb1lEH4yNLbKPznlqZX5/t+h1TpwKLbATPI0tKnzSVzREtbf+ZeCgGytJ4CiqXf
          Vz39BYXst1HCVAAA
        runs/2026-06-02.jsonl: |
          {"version":1,"id":"routine-708fd7e0b240.reserved","at":"2026-06-02T10:05:00Z","name":"routine-708fd7e0b240","state":"reserved","purpose":"routine","squad":"research","issue":null,"dollars":5.0,"until":"2026-06-02T11:20:00Z","outcome":null,"usage":{"version":1,"lines":[]}}
          {"version":1,"id":"routine-708fd7e0b240.settled.2","at":"2026-06-02T10:05:00Z","name":"routine-708fd7e0b240","state":"settled","purpose":"routine","squad":"research","issue":null,"dollars":0.0096276,"until":"2026-06-02T10:05:00Z","outcome":"done","usage":{"version":1,"lines":[{"role":"scorer","model":"claude-sample","calls":2,"tokens":{"input":0,"output":346,"cache_read":1017,"cache_write":1102},"dollars":0.0096276}]}}
          {"version":1,"id":"routine-15195042aa8c.reserved","at":"2026-06-02T10:15:03Z","name":"routine-15195042aa8c","state":"reserved","purpose":"routine","squad":"research","issue":null,"dollars":5.0,"until":"2026-06-02T11:30:03Z","outcome":null,"usage":{"version":1,"lines":[]}}
          {"version":1,"id":"routine-15195042aa8c.settled.2","at":"2026-06-02T10:15:03Z","name":"routine-15195042aa8c","state":"settled","purpose":"routine","squad":"research","issue":null,"dollars":0.00943695,"until":"2026-06-02T10:15:03Z","outcome":"done","usage":{"version":1,"lines":[{"role":"scanner","model":"claude-sample","calls":2,"tokens":{"input":0,"output":346,"cache_read":969,"cache_write":1055},"dollars":0.00943695}]}}
        tasks/build.jsonl: |
          {"version":1,"id":"build-e4da79c6.ended","at":"2026-06-02T10:13:03Z","task":"build","attempt":"build-e4da79c6","state":"done","machine":"","detail":"It ran on devbox, and exited with status 0.","url":"https://github.example/acme/shop/pull/4"}
      refs/squad/tasks/train-a9086a1c:
        proposal.json: |-
          {
           "version": 1,
           "started_at": "2026-06-02T10:17:03Z",
           "base": "9f3b5b295ad2ec743c5901997b5c7c32c5a0b4ad",
           "tree": "fa5330ecab852102c3cb6026ac4b3bead3d837a4",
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
          index 0000000000000000000000000000000000000000..7bc3d30d28a53aa12dedee02f66cac1ed0ec25f8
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
          +duration_seconds: 0.1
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
        <!-- squad:approval v1 {"data": {}, "key": "12b23af7c8"} -->
        ### Approval needed: `pr.create`

        Open a draft pull request from squad/tasks/build-e4da79c6

        Someone with write access can answer in a new comment:

        | Comment | Effect |
        |---|---|
        | `/squad approve 12b23af7c8` | Allows it once, for exactly the content below |
        | `/squad deny 12b23af7c8` | Ends it |

        ```
        squad/tasks/build-e4da79c6
        Tree 5a4e591fb65a3f7c8fbce6b5a6ff2d920ce41ca9

        diff --git a/.squad/cross-machine/results/build.yaml b/.squad/cross-machine/results/build.yaml
        new file mode 100644
        index 0000000..9cd051d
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
        +duration_seconds: 0.0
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
        body: /squad approve 12b23af7c8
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
        <!-- squad:approval v1 {"data": {}, "key": "8ff5cc6718"} -->
        ### Approval needed: `pr.create`

        Open a draft pull request from squad/tasks/train-a9086a1c

        Someone with write access can answer in a new comment:

        | Comment | Effect |
        |---|---|
        | `/squad approve 8ff5cc6718` | Allows it once, for exactly the content below |
        | `/squad deny 8ff5cc6718` | Ends it |

        ```
        squad/tasks/train-a9086a1c
        Tree fa5330ecab852102c3cb6026ac4b3bead3d837a4

        diff --git a/.squad/cross-machine/results/train.yaml b/.squad/cross-machine/results/train.yaml
        new file mode 100644
        index 0000000..7bc3d30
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
        +duration_seconds: 0.1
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
      duration_seconds: 0.0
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
      duration_seconds: 0.1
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
