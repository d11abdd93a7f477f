#include "model/packages.h"

#include "model/model.h"

void packages_add(struct model *model, const struct package *package)
{
    INSERT(model->store, package_list, .package_name = package->name, .uid = package->uid,
           .debuggable = package->is_debuggable, .profileable_from_shell = package->is_profileable_from_shell,
           .version_code = package->version_code);
}
