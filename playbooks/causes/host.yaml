
- id: host.shm
  title: Shared memory is full
  advice:
    - kind: test
      text: TODO

- id: host.cumem
  title: cuMem host memory does not work
  advice:
    - kind: test
      text: TODO

- id: host.fd-limit
  title: The job is out of file descriptors
  advice:
    - kind: test
      text: TODO

- id: host.sysfs-hidden
  title: The job cannot see sysfs
  advice:
    - kind: test
      text: TODO
