# A castle sentry, as a designer would write one. The callbacks are methods of Sentry in rules.py.
name: sentry

states:
  - name: on_duty
    children: [at_gate, on_wall]
  - searching
  - chasing
  - {name: asleep, final: true}

transitions:
  - [timeout(8), at_gate, on_wall]
  - [timeout(5), on_wall, at_gate]
  - {trigger: noise, source: on_duty, dest: chasing, conditions: is_jumpy}
  - {trigger: noise, source: on_duty, dest: searching, update: grow_suspicious}
  - [timeout(4), searching, history(on_duty)]
  - [spotted, [on_duty, searching], chasing]
  - [lost, chasing, searching]
  - [dart, "*", asleep]
