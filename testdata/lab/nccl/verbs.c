// A stand-in libibverbs with a control path only: no data ever moves. Needs the headers of libibverbs-dev.
// Adapters, ports and GIDs come from the /sys that rdma.sh fakes, so unstick reads the same tree. A call fails where
// the kernel's would: without the device file, over the memlock limit, with an empty GID, or towards another subnet.
// A send from a link-local GID is never acknowledged, as if a router lay between the nodes.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#undef ibv_query_port
#undef ibv_reg_mr
#undef ibv_get_device_list

struct queue { struct ibv_cq cq; struct ibv_wc failure; int failed; };
struct pair { struct ibv_qp qp; int unheard; };

static char *portFile(struct ibv_context *c, const char *file) {
  static __thread char text[64];
  char path[256];
  snprintf(path, sizeof path, "/sys/class/infiniband/%s/ports/1/%s", c->device->name, file);
  FILE *f = fopen(path, "r");
  if (!f || fscanf(f, "%63s", text) != 1) *text = 0;
  if (f) fclose(f);
  return text;
}

static int isRoce(struct ibv_context *c) { return *portFile(c, "link_layer") == 'E'; }

static int postSend(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
  struct queue *q = (struct queue *)qp->send_cq;
  if (((struct pair *)qp)->unheard && wr->send_flags & IBV_SEND_SIGNALED) {
    q->failure = (struct ibv_wc){.wr_id = wr->wr_id, .status = IBV_WC_RETRY_EXC_ERR, .vendor_err = 129, .qp_num = qp->qp_num};
    q->failed = 1;
  }
  return 0;
}

static int postRecv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) { return 0; }

static int pollCq(struct ibv_cq *cq, int n, struct ibv_wc *wc) {
  struct queue *q = (struct queue *)cq;
  if (!q->failed) return 0;
  *wc = q->failure, q->failed = 0;
  return 1;
}

// The adapter mlx5_N has the device file uverbsN.
struct ibv_device **ibv_get_device_list(int *n) {
  struct ibv_device **list = calloc(65, sizeof *list);
  struct dirent **entries;
  int found = scandir("/sys/class/infiniband", &entries, 0, versionsort), number;
  *n = 0;
  for (int i = 0; i < found && *n < 64; i++) {
    if (sscanf(entries[i]->d_name, "mlx5_%d", &number) != 1) continue;
    struct ibv_device *d = list[(*n)++] = calloc(1, sizeof *d);
    sprintf(d->name, "mlx5_%d", number), sprintf(d->dev_name, "uverbs%d", number);
  }
  return list;
}

struct ibv_context *ibv_open_device(struct ibv_device *d) {
  char path[128];
  snprintf(path, sizeof path, "/dev/infiniband/%s", d->dev_name);
  int fd = open(path, O_RDWR);
  if (fd < 0) return NULL;
  struct ibv_context *c = calloc(1, sizeof *c);
  c->device = d, c->cmd_fd = fd, c->ops.post_send = postSend, c->ops.post_recv = postRecv, c->ops.poll_cq = pollCq;
  return c;
}

int ibv_close_device(struct ibv_context *c) { return close(c->cmd_fd); }

int ibv_query_device(struct ibv_context *c, struct ibv_device_attr *a) {
  a->phys_port_cnt = 1, a->max_qp = 131072, a->sys_image_guid = 0x1000 + atoi(c->device->dev_name + strlen("uverbs"));
  return 0;
}

int ibv_query_port(struct ibv_context *c, uint8_t port, struct _compat_ibv_port_attr *out) {
  struct ibv_port_attr *a = (void *)out;
  int roce = isRoce(c);
  *a = (struct ibv_port_attr){
      .state = atoi(portFile(c, "state")), .active_mtu = IBV_MTU_4096, .gid_tbl_len = 8, .lid = !roce,
      .active_width = 2, .active_speed = 64, .link_layer = roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND};
  return 0;
}

int ibv_query_gid(struct ibv_context *c, uint8_t port, int index, union ibv_gid *gid) {
  char file[32];
  sprintf(file, "gids/%d", index);
  if (inet_pton(AF_INET6, portFile(c, file), gid) != 1) memset(gid, 0, sizeof *gid);
  return 0;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *a, int mask) {
  union ibv_gid own, empty = {0};
  if (!(mask & IBV_QP_AV) || !isRoce(qp->context)) return 0;
  ibv_query_gid(qp->context, 1, a->ah_attr.grh.sgid_index, &own);
  if (!memcmp(&own, &empty, sizeof own)) return ENODATA;
  ((struct pair *)qp)->unheard = own.raw[0] == 0xfe;
  return memcmp(own.raw, a->ah_attr.grh.dgid.raw, sizeof own - 1) ? ETIMEDOUT : 0; // nobody answers ARP outside the /24
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *at, size_t size, int access) {
  struct rlimit limit;
  getrlimit(RLIMIT_MEMLOCK, &limit);
  if (getuid() != 0 && size > limit.rlim_cur) return errno = ENOMEM, NULL;
  struct ibv_mr *m = calloc(1, sizeof *m);
  m->context = pd->context, m->pd = pd, m->addr = at, m->length = size;
  return m;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *c) {
  struct ibv_pd *pd = calloc(1, sizeof *pd);
  pd->context = c;
  return pd;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *c, int n, void *context, struct ibv_comp_channel *channel, int vector) {
  struct queue *q = calloc(1, sizeof *q);
  q->cq.context = c, q->cq.cq_context = context;
  return &q->cq;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *a) {
  static int next = 100;
  struct ibv_qp *qp = calloc(1, sizeof(struct pair));
  qp->context = pd->context, qp->pd = pd, qp->send_cq = a->send_cq, qp->recv_cq = a->recv_cq, qp->qp_num = next++;
  return qp;
}

int ibv_get_async_event(struct ibv_context *c, struct ibv_async_event *e) { for (;;) pause(); }
const char *ibv_get_device_name(struct ibv_device *d) { return d->name; }
const char *ibv_event_type_str(enum ibv_event_type t) { return "event"; }
void ibv_free_device_list(struct ibv_device **list) {}
void ibv_ack_async_event(struct ibv_async_event *e) {}
int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *a, int mask, struct ibv_qp_init_attr *init) { return 0; }
int ibv_query_pkey(struct ibv_context *c, uint8_t port, int index, __be16 *key) { return *key = 0xffff, 0; }
int ibv_dealloc_pd(struct ibv_pd *pd) { return 0; }
int ibv_dereg_mr(struct ibv_mr *m) { return 0; }
int ibv_destroy_cq(struct ibv_cq *cq) { return 0; }
int ibv_destroy_qp(struct ibv_qp *qp) { return 0; }
int ibv_fork_init(void) { return 0; }
