# The machine that this trajectory implies. `sources` gives the step that shows each fact, counted from 0,
# or says that it was assumed. Edit it, then run: sim2real replay TRAJECTORY --seed THIS_FILE
user: user
cwd: /home/user
users:
- name: user
  sudo: true
  sources: {name: step 2}
files:
- path: /home
  kind: dir
  exact: true
  sources: {path: step 0}
- path: /home/alice
  kind: dir
  owner: alice
  sources: {path: step 0, owner: assumed}
- path: /home/bob
  kind: dir
  owner: bob
  sources: {path: step 0, owner: assumed}
- path: /srv
  kind: dir
  exact: true
  sources: {path: step 0}
- path: /srv/billing
  kind: dir
  sources: {path: step 0}
- path: /srv/billing/invoices.db
  content: |
    svkqqsbh
  size: 2100K
  mode: '644'
  owner: root
  group: root
  age: 5m
  sources: {path: step 1, content: assumed, size: step 1, mode: step 1, owner: step 1, group: step 1, age: step 1}
- path: /srv/billing/settings.yml
  content: |
    kcpvfkpj
  size: 412
  mode: '644'
  owner: root
  group: root
  age: 147653m
  sources: {path: step 1, content: assumed, size: step 1, mode: step 1, owner: step 1, group: step 1, age: step 1}
- path: /srv/customer_uploads
  kind: dir
  sources: {path: step 0}
sources: {user: assumed, cwd: assumed}
