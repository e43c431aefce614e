#include <bkma/backend/queue.hpp>

namespace bkma {

queue library_queue(std::string_view device) { return queue(device); }

}  // namespace bkma
